package standin

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

// Object is a JSON object in an answer or a webhook.
type Object = map[string]any

// Answer is a status with a body. The zero value stands for no answer yet.
type Answer struct {
	Status int
	// Body is sent as it is if it is a []byte, and otherwise as JSON.
	Body any
}

// Reply returns an answer.
func Reply(status int, body any) Answer { return Answer{status, body} }

// OK answers 200.
func OK(body any) Answer { return Reply(http.StatusOK, body) }

// Refuse answers with an error message.
func Refuse(status int, format string, args ...any) Answer {
	return Reply(status, Object{"message": fmt.Sprintf(format, args...)})
}

// NotFound answers 404.
func NotFound() Answer { return Refuse(http.StatusNotFound, "Not Found") }

// Bytes returns the encoded body.
func (a Answer) Bytes() []byte {
	if raw, isRaw := a.Body.([]byte); isRaw || a.Body == nil {
		return raw
	}
	return JSON(a.Body)
}

func (a Answer) Write(w http.ResponseWriter) {
	w.WriteHeader(a.Status)
	_, _ = w.Write(a.Bytes()) // the caller may be gone
}

// Must panics on an error, which only a mistake in a test can cause.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// JSON encodes a value.
func JSON(value any) []byte { return Must(json.Marshal(value)) }

// OrNull turns a zero value into JSON's null.
func OrNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// Page returns the items on one page of a list, and the number of the next page or "". Pages count from 1.
func Page[T any](items []T, number, size string) (page []T, next string) {
	n, _ := strconv.Atoi(number) // a missing number gets the default
	perPage, _ := strconv.Atoi(size)
	n, perPage = max(n, 1), min(cmp.Or(perPage, 30), 100)
	if n*perPage < len(items) {
		next = strconv.Itoa(n + 1)
	}
	return append([]T{}, items[min((n-1)*perPage, len(items)):min(n*perPage, len(items))]...), next
}

var webhookClient = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Second}}

// Post sends a webhook once. It returns the answer's status, or 0 if there was no answer.
func Post(address string, header http.Header, body []byte) int {
	req, err := http.NewRequestWithContext(context.Background(), http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return 0
	}
	req.Header = header
	req.Header.Set("Content-Type", "application/json")
	response, err := webhookClient.Do(req)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // lets the connection be reused
	return response.StatusCode
}

// Sign returns the HMAC-SHA256 of a message, in hex.
func Sign(secret string, message []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(message)
	return hex.EncodeToString(mac.Sum(nil))
}
