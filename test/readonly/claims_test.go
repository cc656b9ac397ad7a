package readonly

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestANewClaimGetsTheDefaultClass(t *testing.T) {
	s := newSite(t)
	s.Apply(t, "", `{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/a,
  metadata: {name: usual, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`)
	WriteFile(t, s.dir, "a.yaml", `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	report, _ := s.hawser(s.Kubeconfig, 1, "diff -n NS -f a.yaml --read-only")
	Contains(t, report, "storageClassName: usual")
}
