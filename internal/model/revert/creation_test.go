package revert

import (
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestTheBodyThatMakesADeletedObjectAgain(t *testing.T) {
	const token = "kind: Secret, type: kubernetes.io/service-account-token"
	for name, c := range map[string]struct{ deleted, want string }{
		"a Service keeps its address": {
			"kind: Service, spec: {clusterIP: 10.0.0.1}, status: {}", "kind: Service, spec: {clusterIP: 10.0.0.1}",
		},
		"a custom object keeps its status": {
			"apiVersion: example.com/v1, kind: Widget, status: {a: 1}", "apiVersion: example.com/v1, kind: Widget, status: {a: 1}",
		},
		"a claim loses the volume that it was given": {
			claim + ", metadata: {annotations: {pv.kubernetes.io/bound-by-controller: 'yes'}}, spec: {volumeName: v, volumeMode: Block}",
			claim + ", spec: {volumeMode: Block}",
		},
		"a claim keeps the volume that it named": {
			claim + ", metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes'}}, spec: {volumeName: v}", claim +
				", spec: {volumeName: v}",
		},
		"a volume stays reserved by name": {
			"kind: PersistentVolume, spec: {claimRef: {name: c, uid: c}}", "kind: PersistentVolume, spec: {claimRef: {name: c}}",
		},
		"a service account gets a new token": {token + ", data: {token: YQ==}", token},
	} {
		t.Run(name, func(t *testing.T) {
			want := stored(t, c.want)
			want.Delete("metadata", "uid")
			Equal(t, "the body", BodyForCreation(stored(t, c.deleted)), want)
		})
	}
}

func TestAServiceWithoutItsAddresses(t *testing.T) {
	for service, want := range map[string]string{
		"spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], ports: [{port: 1, nodePort: 30000}]}": "spec: {ports: [{port: 1}]}",
		"spec: {clusterIP: None}": "spec: {clusterIP: None}",
	} {
		Equal(t, service, WithoutAssignedAddresses(stored(t, service)), stored(t, want))
	}
}

func TestASuccessorKeepsItsIdentityAndAddress(t *testing.T) {
	got, err := WithContentOfDeleted(
		stored(t, "kind: Service, spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], selector: {v: old}}, status: {a: old}"),
		stored(t, "kind: Service, metadata: {uid: new}, spec: {clusterIP: 10.0.0.2, clusterIPs: [10.0.0.2], selector: {v: new}}, "+
			"status: {a: new}"))
	Must(t, err)
	Equal(t, "the target", []any{got.UID(), got["spec"], got["status"]},
		YAML(t, "l: [new, {clusterIP: 10.0.0.2, clusterIPs: [10.0.0.2], selector: {v: old}}, {a: new}]")["l"])
}
