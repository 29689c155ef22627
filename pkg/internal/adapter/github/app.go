// Package github is the only code that calls GitHub. It answers in the plain
// types of the deciding packages.
package github

import (
	"context"
	"crypto/rsa"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/golang-jwt/jwt/v4"
	gh "github.com/google/go-github/v62/github"
	"github.com/hashicorp/golang-lru/v2/expirable"

	"github.com/sweepgate/sweepgate/pkg/internal/core/pull"
	"github.com/sweepgate/sweepgate/pkg/internal/git/repo"
	"github.com/sweepgate/sweepgate/pkg/internal/util/memo"
)

// DefaultURL is the REST base of github.com.
const DefaultURL = "https://api.github.com"

const (
	contentCacheBytes = 16 << 20
	commitCacheBytes  = 4 << 20
	// Room for 300 pull requests and 30 runs of 300 jobs, compressed, with plenty to spare.
	responseCacheBytes = 32 << 20
)

// Config says how to reach GitHub as an App.
type Config struct {
	// URL is the REST base, used as given.
	URL        string
	AppID      int64
	PrivateKey []byte // PEM
	// CommentsPerMinute paces each installation's new comments. 0 turns pacing off.
	CommentsPerMinute int
	// DryRun, if set, is called for every write, and none is made.
	DryRun *slog.Logger
	// Observe, if set, is called for every response.
	Observe func(Call)
}

// Call is one finished request.
type Call struct {
	Installation int64 // 0 for the App's own
	Method       string
	Status       int // 0 when there was no answer
	// Remaining is the installation's quota, or -1 when GitHub did not say.
	Remaining int
}

// App is a GitHub App. It is safe for concurrent use.
type App struct {
	config    Config
	base      *url.URL
	key       *rsa.PrivateKey
	transport http.RoundTripper
	own       *conn

	content   *memo.Cache[immutableResponse]
	responses *memo.Cache[cachedResponse]
	// commits holds decoded trees, because decoding a large tree takes milliseconds.
	commits *memo.Cache[*repo.Commit]
	// tips holds the tips of other repositories' default branches.
	tips *expirable.LRU[pull.Repo, string]
	slug atomic.Pointer[string]

	mu            sync.Mutex
	installations map[int64]*conn
}

// NewApp checks the configuration. It makes no call.
func NewApp(config Config) (*App, error) {
	base, err := parseBase(config.URL)
	if err != nil {
		return nil, err
	}
	key, err := jwt.ParseRSAPrivateKeyFromPEM(config.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("the private key is not an RSA key in PEM form; use the .pem file from the App's settings page (%w)", err)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone() //nolint:errcheck // its type is documented
	transport.MaxIdleConnsPerHost = maxConcurrentCalls
	app := &App{
		config: config, base: base, key: key, transport: transport, installations: map[int64]*conn{},
		content:   memo.New[immutableResponse](contentCacheBytes),
		responses: memo.New[cachedResponse](responseCacheBytes),
		commits:   memo.New[*repo.Commit](commitCacheBytes),
		tips:      expirable.NewLRU[pull.Repo, string](maxTips, nil, tipLifetime),
	}
	app.own = app.connect(0, func() http.RoundTripper { return app.signer() })
	return app, nil
}

func parseBase(text string) (*url.URL, error) {
	base, err := url.Parse(strings.TrimRight(text, "/") + "/")
	if err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http" {
		return nil, fmt.Errorf("%q is not a REST base; use one like %s or https://HOST/api/v3", text, DefaultURL)
	}
	return base, nil
}

// signer returns a new transport for each caller, because ghinstallation writes to it without a lock.
func (a *App) signer() *ghinstallation.AppsTransport {
	signer := ghinstallation.NewAppsTransportFromPrivateKey(a.transport, a.config.AppID, a.key)
	signer.BaseURL = strings.TrimSuffix(a.base.String(), "/")
	return signer
}

func (a *App) installation(id int64) *conn {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.installations[id] == nil {
		a.installations[id] = a.connect(id, func() http.RoundTripper {
			tokens := ghinstallation.NewFromAppsTransport(a.signer(), id)
			tokens.InstallationTokenOptions = &gh.InstallationTokenOptions{} // or it sends null, which GitHub's schema forbids
			return tokens
		})
	}
	return a.installations[id]
}

// Slug asks GitHub for the App's name, and caches the answer. The App comments as SLUG[bot].
func (a *App) Slug(ctx context.Context) (string, error) {
	if known := a.slug.Load(); known != nil {
		return *known, nil
	}
	app, err := get[struct{ Slug string }](ctx, a.own, "app")
	if err == nil {
		a.slug.Store(&app.Slug)
	}
	return app.Slug, err
}

// Repo is one repository, reached with its installation's token.
type Repo struct {
	*conn
	app *App
	ref pull.Repo
}

// Repo returns the client for a repository.
func (a *App) Repo(ref pull.Repo) *Repo { return &Repo{a.installation(ref.Installation), a, ref} }

func (r *Repo) path(format string, args ...any) string {
	return fmt.Sprintf("repos/%s/%s/", url.PathEscape(r.ref.Owner), url.PathEscape(r.ref.Name)) + fmt.Sprintf(format, args...)
}
