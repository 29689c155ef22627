package scenario

import (
	"os"
	"os/exec"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

// When this variable is set, every world is on PostgreSQL.
const onPostgres = "SWEEPGATE_TEST_ON_POSTGRES"

func TestAllOfThisOnPostgreSQL(t *testing.T) {
	if os.Getenv(onPostgres) != "" {
		return
	}
	skipIfShort(t)
	storetest.Postgres(t)
	t.Parallel()
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.timeout=20m")
	again.Env = append(os.Environ(), onPostgres+"=1")
	if out, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}
