package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
)

// Links is the key that the addresses of pages are signed with.
type Links string

// Path returns a pull request's page, from the site's top. It has the repository's
// id, which outlasts a rename and is never another's.
func (l Links) Path(ref pull.Ref) string {
	return fmt.Sprintf("pulls/%d/%d/%s", ref.Repo.ID, ref.Number, l.signature(ref.Repo.ID, ref.Number))
}

func (l Links) signature(repoID int64, number int) string {
	mac := hmac.New(sha256.New, []byte(l))
	fmt.Fprintf(mac, "%d/%d", repoID, number)
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil)[:18])
}
