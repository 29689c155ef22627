package hardware

import (
	"strings"
	"unicode"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// Image is a reference to a container image.
type Image struct{ Name, Tag, Digest string }

// ParseImage splits a reference. The usual libraries accept neither enroot's # nor placeholders.
func ParseImage(text string) Image {
	text = strings.Replace(text, "#", "/", 1)
	for _, prefix := range []string{"docker://", "docker.io/", "index.docker.io/", "registry-1.docker.io/"} {
		text = strings.TrimPrefix(text, prefix)
	}
	var image Image
	image.Name, image.Digest, _ = strings.Cut(text, "@")
	if colon := strings.LastIndexByte(image.Name, ':'); colon > strings.LastIndexByte(image.Name, '/') {
		image.Name, image.Tag = image.Name[:colon], image.Name[colon+1:]
	}
	return image
}

var (
	placeholderImage = lazy.Regexp(`(?i)(^|[/:])(tbd|todo|fixme|placeholder|x{3,})$|[<>]`)
	pathImage        = lazy.Regexp(`^[/.~]|\.(sqsh|sif)$`)
)

// InvalidImageReason says why a text is not a reference to an image. It returns "" for a valid reference.
func InvalidImageReason(text string) string {
	switch {
	case placeholderImage().MatchString(text):
		return "is a placeholder"
	case pathImage().MatchString(text):
		return "is a path on one machine"
	case !strings.ContainsAny(text, "/#:"):
		return "names no repository"
	case strings.ContainsFunc(strings.TrimSpace(text), unicode.IsSpace):
		return "has a space in it"
	case strings.Contains(text, "::"):
		return "has a doubled `:`"
	}
	return ""
}
