package scenario

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sweepgate/sweepgate/pkg/internal/testkit/storetest"
)

// When this variable is set, every world is on PostgreSQL.
const onPostgres = "SWEEPGATE_TEST_ON_POSTGRES"

// alsoOnPostgres names the scenarios that rest on locks or the queue, and one for each
// other query. When the store gains a query, add a scenario that runs it.
var alsoOnPostgres = []string{
	"TestTheLedgerCountsAKeptPointOnceForEachPush",
	"TestACancelThatFailedIsSentAgain",
	"TestACommitShowsTheWorstVerdictOfItsOpenPullRequests",
	"TestADeliveryWakesAPassThatWaitsToComment",
	"TestAFailedRunOnTheMergeCommitIsToldOnce",
	"TestAForksSweepIsFollowedByItsName",
	"TestAHangingJobIsNamedOnceWithoutAnyDelivery",
	"TestOfPullRequestsLabelledAtOnceOnlyOneStarts",
	"TestAMachineThatFailsAcrossPullRequestsIsNamed",
	"TestAMergedSweepIsTheNextOnesBaseline",
	"TestAMergeGroupsChecksOutlastLostRepliesAndRestarts",
	"TestAnAcknowledgedDeliveryOutlivesARestart",
	"TestANewWorkloadFailsIsMendedWaitsForAPodAndPasses",
	"TestARecheckDestroysNoResults",
	"TestASlowLogHoldsNothingUpAndIsReadOnce",
	"TestAStaleTipAfterAMergeSkipsNoSync",
	"TestAStrangersTwinCannotCancelAFollowedSweep",
	"TestCatchingUpFindsLostOpeningsPushesAndClosings",
	"TestOtherRunsJobsCostALostSweepOneSearch",
	"TestPullRequestsLandOneAtATimeAndOneThatIsNotReadyHoldsNobodyUp",
	"TestTextFromAPullRequestStaysText",
	"TestTheAPITellsOfAPullRequest",
	"TestTheOverview",
}

func TestOnPostgreSQL(t *testing.T) {
	if os.Getenv(onPostgres) != "" {
		t.Skip("every scenario is on PostgreSQL already")
	}
	skipIfShort(t)
	storetest.Postgres(t)
	t.Parallel()
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=10m", "-test.run=^("+strings.Join(alsoOnPostgres, "|")+")$")
	again.Env = append(os.Environ(), onPostgres+"=1")
	out, err := again.CombinedOutput()
	if err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	for _, name := range alsoOnPostgres {
		if !strings.Contains(string(out), "--- PASS: "+name+" ") {
			t.Errorf("%s did not run; if it was renamed, rename it in alsoOnPostgres", name)
		}
	}
}
