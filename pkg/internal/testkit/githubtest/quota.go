package githubtest

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"time"
)

// quota is the installation's use of the present hour.
type quota struct {
	used  int
	reset time.Time
}

// remaining starts a new hour if the last one is over.
func (h *Hub) remaining() int {
	if !h.now().Before(h.quota.reset) {
		h.quota = quota{reset: h.now().Add(time.Hour)}
	}
	return max(h.options.Quota-h.quota.used, 0)
}

func (h *Hub) quotaSpent() bool { return h.options.Quota > 0 && h.remaining() == 0 }

func (h *Hub) showQuota(header http.Header) {
	limit, remaining := 5000, 4999
	if h.options.Quota > 0 {
		limit, remaining = h.options.Quota, h.remaining()
		header.Set("X-RateLimit-Reset", fmt.Sprint(h.quota.reset.Unix()))
	}
	header.Set("X-RateLimit-Limit", fmt.Sprint(limit))
	header.Set("X-RateLimit-Remaining", fmt.Sprint(remaining))
}

func (h *Hub) etagSalt(token string) string {
	if h.options.Quota == 0 {
		return ""
	}
	return fmt.Sprintf("-%x", crc32.ChecksumIEEE([]byte(token)))
}

// LeaveQuota spends all but some calls of Options.Quota, for the next hour.
func (h *Hub) LeaveQuota(calls int) {
	h.act(func() { h.quota = quota{used: h.options.Quota - calls, reset: h.now().Add(time.Hour)} })
}
