package buildkitetest

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"
)

// Delivery is an event. It has no id, and can be sent any number of times.
type Delivery struct {
	Event string
	Body  []byte
}

// emit queues an event about the build, or about one of its jobs.
func (b *Build) emit(event string, job *Job) {
	s := b.pipeline.server
	if s.options.WebhookURL == "" && !s.options.Hold {
		return
	}
	body := object{"event": event, "build": b.json(webhookTime), "pipeline": b.pipeline.json(), "sender": nil}
	if job != nil {
		body["job"] = job.json(webhookTime)
	}
	s.unsent = append(s.unsent, &Delivery{event, mustJSON(body)})
}

// flush sends the queued events, unless they are held.
func (s *Server) flush() {
	var due []*Delivery
	var address string
	s.change(func() {
		if !s.options.Hold {
			due, s.unsent, address = s.unsent, nil, s.options.WebhookURL
		}
	})
	for _, d := range due {
		s.Send(d, address)
	}
}

// TakeUnsent returns the deliveries that Options.Hold kept back. Those that are
// not passed to Send are lost.
func (s *Server) TakeUnsent() (taken []*Delivery) {
	s.change(func() { taken, s.unsent = s.unsent, nil })
	return taken
}

// Send posts a delivery to an address, signed at the clock's present time. It
// returns the answer's status, or 0 for none. A failure is not retried.
func (s *Server) Send(d *Delivery, address string) int {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(d.Body))
	if err != nil {
		return 0
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-Buildkite-Event", d.Event)
	if options := locked(s, func() Options { return s.options }); options.PlainToken {
		req.Header.Set("X-Buildkite-Token", options.WebhookSecret)
	} else {
		sent, mac := s.now().Unix(), hmac.New(sha256.New, []byte(options.WebhookSecret))
		fmt.Fprintf(mac, "%d.%s", sent, d.Body)
		req.Header.Set("X-Buildkite-Signature", fmt.Sprintf("timestamp=%d,signature=%x", sent, mac.Sum(nil)))
	}
	reply, err := s.api.Client().Do(req)
	if err != nil {
		return 0
	}
	defer reply.Body.Close()
	return reply.StatusCode
}
