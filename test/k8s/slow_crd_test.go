package k8s

import (
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestTheWaitForACRDOutlastsItsMinuteUnderALongerTimeout(t *testing.T) {
	l := newLab(t)
	servedFrom := sync.OnceValue(func() time.Time { return time.Now().Add(62 * time.Second) })
	l.Engine.Kubeconfig = l.StartProxy(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, ".example.com/v1") && time.Now().Before(servedFrom()) {
			RespondWithStatus(w, http.StatusNotFound, "NotFound")
		} else {
			next.ServeHTTP(w, r)
		}
	}).Kubeconfig
	l.Run("wait: true, wait_timeout: 180, definition: " + GadgetCRD(FreeFormSchema))
	Equal(t, "the kind is served when the task ends", time.Now().After(servedFrom()), true)
}
