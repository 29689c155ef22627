package buildkite

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/util/lazy"
)

// How far a delivery's time may be from ours.
const replayWindow = 5 * time.Minute

var signatureForm = lazy.Regexp(`^timestamp=(\d{1,12}), ?signature=([0-9a-f]{64})$`)

// Verify checks the value of a delivery's X-Buildkite-Signature.
func Verify(signature string, body []byte, secret string, now time.Time) error {
	parts := signatureForm().FindStringSubmatch(signature)
	if parts == nil {
		return errors.New("X-Buildkite-Signature is missing or malformed; set the webhook to send its token as a signature")
	}
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%s.%s", parts[1], body)
	if !hmac.Equal([]byte(hex.EncodeToString(mac.Sum(nil))), []byte(parts[2])) {
		return errors.New("X-Buildkite-Signature does not match; give the webhook and sweepgate the same token")
	}
	sent, _ := strconv.ParseInt(parts[1], 10, 64) // it has at most twelve digits
	if now.Sub(time.Unix(sent, 0)).Abs() > replayWindow {
		return errors.New("the delivery's timestamp is more than five minutes off; check this machine's clock")
	}
	return nil
}

// Update says that a build should be read again. The build's state is never taken from a webhook.
type Update struct {
	// Repo is an OWNER/NAME that may use the build's pipeline.
	Repo          string
	RunID         int64
	CorrelationID string
}

// ReadDelivery returns none for an event that does not matter.
func (g Grants) ReadDelivery(body []byte) ([]Update, error) {
	var delivery struct {
		Event string `json:"event"`
		Build origin `json:"build"`
	}
	if err := json.Unmarshal(body, &delivery); err != nil {
		return nil, fmt.Errorf("the body is not a Buildkite event: %w", err)
	}
	var updates []Update
	matters := strings.HasPrefix(delivery.Event, "build.") || delivery.Event == "job.finished"
	for _, grant := range g {
		// Match the address, because no other field names the organization.
		if matters && strings.Contains(strings.ToLower(delivery.Build.URL), "/"+strings.ToLower(grant.Pipeline)+"/builds/") {
			updates = append(updates, Update{grant.Repo, runID(grant.Pipeline, delivery.Build.Number), delivery.Build.correlationID()})
		}
	}
	return updates, nil
}
