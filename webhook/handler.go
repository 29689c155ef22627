// Package webhook receives GitHub's webhooks: it verifies a delivery, decodes
// it, hands it to an inbox, and only then answers.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	// GitHub sends nothing larger.
	maxBodyBytes = 25 << 20
	// GitHub waits ten seconds for an answer, Enterprise Server thirty.
	storeTimeout = 30 * time.Second
)

// Inbox keeps deliveries.
type Inbox interface {
	// Accept returns nil only once the delivery would survive a crash. It may be
	// given the same delivery again.
	Accept(ctx context.Context, delivery *Delivery) error
}

type handler struct {
	inbox   Inbox
	secrets []string
	log     *slog.Logger
}

// NewHandler returns the handler for GitHub's POSTs. A delivery may be signed
// with any of the secrets, so that one can replace another without a gap.
func NewHandler(inbox Inbox, log *slog.Logger, secrets ...string) (http.Handler, error) {
	if len(secrets) == 0 || slices.Contains(secrets, "") {
		return nil, errors.New("webhook: a secret must not be empty")
	}
	return &handler{inbox, secrets, log}, nil
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	id, event := r.Header.Get("X-GitHub-Delivery"), r.Header.Get("X-GitHub-Event")
	status, message := h.receive(w, r, id, event)
	level := slog.LevelDebug
	if status >= http.StatusBadRequest {
		level = slog.LevelWarn
	}
	h.log.Log(r.Context(), level, "delivery answered", "delivery", fmt.Sprintf("%.64s", id), "event", fmt.Sprintf("%.64s", event),
		"status", status, "answer", message)
	http.Error(w, message, status) // plain text, whatever the status
}

func (h *handler) receive(w http.ResponseWriter, r *http.Request, id, event string) (status int, message string) {
	const badSignature = "X-Hub-Signature-256 does not match; give the App and sweepgate the same webhook secret"
	hexDigest, isSHA256 := strings.CutPrefix(r.Header.Get("X-Hub-Signature-256"), "sha256=")
	digest, err := hex.DecodeString(hexDigest)
	if !isSHA256 || err != nil {
		return http.StatusUnauthorized, badSignature
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, "the body is past the limit of 25 MiB"
	}
	switch {
	case err != nil:
		return http.StatusBadRequest, "the body was cut short"
	case !h.signed(body, digest):
		return http.StatusUnauthorized, badSignature
	case id == "" || event == "":
		return http.StatusBadRequest, "X-GitHub-Delivery or X-GitHub-Event is missing"
	}
	delivery, err := decode(event, payloadOf(body))
	if err != nil {
		return http.StatusBadRequest, err.Error()
	}
	if delivery == nil {
		return http.StatusOK, "not an event that sweepgate uses"
	}
	delivery.ID = id
	// Finish the write even if GitHub hangs up, because GitHub will not send the delivery again.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), storeTimeout)
	defer cancel()
	if err := h.inbox.Accept(ctx, delivery); err != nil {
		h.log.ErrorContext(ctx, "delivery not stored", "delivery", id, "error", err)
		return http.StatusServiceUnavailable, "the delivery could not be stored"
	}
	return http.StatusAccepted, "accepted"
}

func (h *handler) signed(body, digest []byte) bool {
	return slices.ContainsFunc(h.secrets, func(secret string) bool {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write(body)
		return hmac.Equal(mac.Sum(nil), digest)
	})
}

// payloadOf undoes the form encoding that a hook can be set to.
func payloadOf(body []byte) []byte {
	if !bytes.HasPrefix(body, []byte("payload=")) {
		return body
	}
	form, _ := url.ParseQuery(string(body)) // what is malformed fails as JSON
	return []byte(form.Get("payload"))
}
