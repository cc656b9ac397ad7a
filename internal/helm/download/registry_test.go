package download

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestWhichAnswersOfARegistryAreRetried(t *testing.T) {
	for status, want := range map[int]int64{
		http.StatusRequestTimeout: 2, http.StatusTooManyRequests: 2, http.StatusBadGateway: 2, http.StatusServiceUnavailable: 2,
		http.StatusUnauthorized: 1, http.StatusForbidden: 1, http.StatusNotFound: 1,
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if requests.Add(1) == 1 {
					w.WriteHeader(status)
				}
			}))
			defer server.Close()
			response, err := Client{}.HTTPClientForRegistry(t.Context()).Get(server.URL)
			Must(t, err)
			Must(t, response.Body.Close())
			Equal(t, "requests", requests.Load(), want)
		})
	}
}
