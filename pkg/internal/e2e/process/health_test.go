package process

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

// beginDelivery sends a delivery's headers, and returns once the server waits for its two bytes of body.
func beginDelivery(t *testing.T, server *replica) (net.Conn, *bufio.Reader) {
	t.Helper()
	client, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(server.url, "http://"))
	must(t, err)
	t.Cleanup(func() { must(t, client.Close()) })
	_, err = fmt.Fprintf(client, "POST /webhook HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 2\r\nExpect: 100-continue\r\n"+
		"X-GitHub-Event: ping\r\nX-GitHub-Delivery: slow\r\nX-Hub-Signature-256: sha256=%064d\r\n\r\n", 0)
	must(t, err)
	answers := bufio.NewReader(client)
	if status := readStatus(t, answers); status != http.StatusContinue {
		t.Fatalf("got %d before the body was sent", status)
	}
	return client, answers
}

func readStatus(t *testing.T, answers *bufio.Reader) int {
	t.Helper()
	response, err := http.ReadResponse(answers, nil)
	must(t, err)
	must(t, response.Body.Close())
	return response.StatusCode
}

func TestSIGTERMAnswersASlowClientAndCutsOffAStalledOne(t *testing.T) {
	t.Parallel()
	server := newSite(t, storetest.SQLite(t)).launch().ready()
	beginDelivery(t, server)
	slow, answers := beginDelivery(t, server)
	must(t, server.cmd.Process.Signal(syscall.SIGTERM))
	eventually(t, time.Minute, func() string {
		return unless(strings.Contains(server.log.String(), `"msg":"draining"`), "the server does not drain")
	})
	_, err := fmt.Fprint(slow, "{}")
	must(t, err)
	if status := readStatus(t, answers); status != http.StatusUnauthorized {
		t.Errorf("the slow client got %d, want its signature refused", status)
	}
	must(t, server.cmd.Wait())
	contains(t, server.log.String(), "closing the connections of unfinished requests")
}

func TestNotReadyWhileTheDatabaseRefusesWrites(t *testing.T) {
	t.Parallel()
	database := storetest.Postgres(t)
	server := newSite(t, database).launch().ready()
	storetest.Exec(t, database, "ALTER TABLE kept ADD CONSTRAINT no_writes CHECK (FALSE) NOT VALID")
	if status, body := get(server.url + "/readyz"); status != http.StatusServiceUnavailable || !strings.Contains(body, "cannot be written") {
		t.Errorf("readyz answers %d: %s", status, body)
	}
	storetest.Exec(t, database, "ALTER TABLE kept DROP CONSTRAINT no_writes")
	server.ready()
}
