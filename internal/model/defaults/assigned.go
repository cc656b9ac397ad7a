package defaults

import (
	"slices"
	"strconv"

	"github.com/hawser-k8s/hawser/internal/model/object"
)

// SetGeneratedValues sets, in place, the values that the server and its built-in admission plugins generate for an
// object, such as a Service's cluster IP or a Job's selector. Call it after [Server.SetDefaults], on an object that has
// a UID.
func (s SimulatedServer) SetGeneratedValues(o object.Object) {
	switch kind, isNew := o.GroupKind(), s.Stored == nil; {
	case kind == "Service":
		allocate(o, s.Stored)
	case kind == "DaemonSet.apps":
		s.setTemplateGeneration(o)
	case kind == "Pod":
		s.admitPod(o)
	// autoscaling/v1 stores part of the status in these annotations, so a write does not change them.
	case kind == "HorizontalPodAutoscaler.autoscaling":
		keepStored(o, s.Stored, "metadata", "annotations", "autoscaling.alpha.kubernetes.io/conditions")
		keepStored(o, s.Stored, "metadata", "annotations", "autoscaling.alpha.kubernetes.io/current-metrics")
	case kind == object.Namespace && isNew:
		addOnce(o, "kubernetes", "spec", "finalizers")
	case kind == object.Namespace: // A Namespace's spec.finalizers can only be changed through the finalize subresource.
		o["spec"] = object.CopyValue(s.Stored["spec"])
	case kind == object.PersistentVolumeClaim && isNew:
		addOnce(o, "kubernetes.io/pvc-protection", "metadata", "finalizers")
	case kind == "PersistentVolume" && isNew:
		addOnce(o, "kubernetes.io/pv-protection", "metadata", "finalizers")
	case kind == "Job.batch" && isNew && !o.Bool("spec", "manualSelector"):
		s.generateSelector(o)
	}
}

// keepStored copies a field from the stored object if the write omits it.
func keepStored(o, stored object.Object, path ...string) {
	if value := stored.Get(path...); value != nil {
		setIfUnset(o, object.CopyValue(value), path...)
	}
}

func addOnce(o object.Object, item any, path ...string) {
	if !slices.Contains(o.List(path...), item) {
		o.Set(append(o.List(path...), item), path...)
	}
}

func (s SimulatedServer) setTemplateGeneration(daemonSet object.Object) {
	const annotation = "deprecated.daemonset.template.generation"
	count, _ := strconv.Atoi(s.Stored.Annotation(annotation))
	AlignNullsWithStored(daemonSet["spec"], s.Stored["spec"])
	if !object.Equal(daemonSet.Get("spec", "template"), s.Stored.Get("spec", "template")) {
		count++
	}
	daemonSet.Set(strconv.Itoa(count), "metadata", "annotations", annotation)
}

func (s SimulatedServer) generateSelector(job object.Object) {
	prefixes := []string{""}
	if s.MinorVersion() >= 27 {
		prefixes = append(prefixes, "batch.kubernetes.io/")
	}
	labels := []string{"spec", "template", "metadata", "labels"}
	// A Job without labels of its own gets those of its pod template, including the generated ones.
	sharesLabels := job.Get(labels...) != nil && object.Equal(job.Get(labels...), job.Get("metadata", "labels"))
	for _, prefix := range prefixes {
		setIfUnset(job, job.Name(), append(labels, prefix+"job-name")...)
		setIfUnset(job, job.UID(), append(labels, prefix+"controller-uid")...)
	}
	setIfUnset(job, job.UID(), "spec", "selector", "matchLabels", prefixes[len(prefixes)-1]+"controller-uid")
	if sharesLabels {
		job.Delete("metadata", "labels")
	}
	setLabels(job, job.Map(labels...), "metadata", "labels")
}

// admitPod adds what the built-in admission plugins add to a Pod, such as default tolerations. It omits the service
// account token volume, whose name is random.
func (s SimulatedServer) admitPod(pod object.Object) {
	spec := object.Object(pod.Map("spec"))
	for _, taint := range []string{"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"} {
		tolerates := func(toleration object.Object) bool {
			key, effect := toleration["key"], toleration["effect"]
			return (key == nil || key == taint) && (effect == nil || effect == "NoExecute")
		}
		if !slices.ContainsFunc(spec.MapsAt("tolerations"), tolerates) && (s.Stored == nil || s.Stored.Get("spec", "tolerations") != nil) {
			toleration := fields{"key": taint, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": int64(300)}
			spec["tolerations"] = append(spec.List("tolerations"), toleration)
		}
	}
	if s.Stored != nil {
		keepStored(pod, s.Stored, "spec", "priority")
		keepStored(pod, s.Stored, "spec", "preemptionPolicy")
		return
	}
	setIfUnset(spec, "default", "serviceAccountName")
	setIfUnset(spec, "default", "serviceAccount")
	if spec["priorityClassName"] == nil {
		setIfUnset(spec, int64(0), "priority")
		setIfUnset(spec, "PreemptLowerPriority", "preemptionPolicy")
	}
	pod.Set("Pending", "status", "phase")
}
