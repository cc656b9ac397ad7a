package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hawser-k8s/hawser/internal/model/journal"
	"github.com/hawser-k8s/hawser/internal/view/change"
	"github.com/hawser-k8s/hawser/internal/view/redact"
)

// Header is the header of a report: which playbooks ran, against which clusters, and when.
type Header struct {
	// Run places a recorded run, or an undo, in its history.
	Run       string    `json:"run,omitempty"`
	Playbooks []string  `json:"playbooks,omitempty"`
	Clusters  []Cluster `json:"clusters"`
	Time      time.Time `json:"time,omitzero"`
}

// Cluster is one API server and kubeconfig context that the run used. A cluster that was used through two contexts
// appears twice.
type Cluster struct {
	// Name is the label that the report puts on this cluster's changes. It is set only if the run uses several
	// clusters.
	Name    string `json:"name,omitempty"`
	Server  string `json:"server"`
	Context string `json:"context,omitempty"`
}

// line returns the label and the text of the cluster's line in the report's header.
func (c Cluster) line() [2]string {
	label, text := "Cluster", c.Server
	if c.Name != c.Server {
		label = change.WithClusterName(label, c.Name)
	}
	if c.Context != "" {
		text += ", context " + c.Context
	}
	return [2]string{label, text}
}

// maxHeaderClusters is the maximum number of clusters in the report's header. The rest are listed further down.
const maxHeaderClusters = 8

func (w Header) moreClusters() []Cluster { return w.Clusters[min(len(w.Clusters), maxHeaderClusters):] }

// lines returns the report's header as pairs of a label and a value.
func (w Header) lines() (lines [][2]string) {
	if w.Run != "" {
		lines = append(lines, [2]string{"Run", w.Run})
	}
	if len(w.Playbooks) > 0 {
		lines = append(lines, [2]string{"Playbook", strings.Join(w.Playbooks, ", ")})
	}
	for _, c := range w.Clusters[:min(len(w.Clusters), maxHeaderClusters)] {
		lines = append(lines, c.line())
	}
	if more := len(w.moreClusters()); more > 0 {
		lines = append(lines, [2]string{"More clusters", fmt.Sprintf("%d, which are listed below", more)})
	}
	if !w.Time.IsZero() {
		lines = append(lines, [2]string{"Time", w.Time.UTC().Format("2006-01-02 15:04:05 MST")})
	}
	return lines
}

// usedServer is an API server together with the first inventory host that connected to it.
type usedServer struct {
	journal.Server
	host string
}

// clusters groups the API servers that a run connected to by the cluster that they belong to.
type clusters [][]usedServer

func clustersOf(j *journal.Journal, calls map[string][]*journal.PluginCall) (all clusters) {
	for _, step := range sortedSteps(j.Steps) {
		for _, call := range calls[step.Key] {
			all.add(step.Host, call.Servers...)
		}
	}
	// This second pass finds calls without a step, such as a lookup in a play keyword, and killed tasks that recorded
	// no servers.
	for _, call := range j.Calls {
		all.add(call.Task.Host, call.Servers...)
		for i, e := range call.Entries {
			if i == 0 || e.Server != call.Entries[i-1].Server {
				all.add(call.Task.Host, e.Server)
			}
		}
	}
	return all
}

func (all *clusters) add(host string, servers ...journal.Server) {
	for _, server := range servers {
		isKnown := func(r usedServer) bool { return r.Server == server }
		switch i := all.index(server); {
		case server.URL == "":
		case i < 0:
			*all = append(*all, []usedServer{{server, host}})
		case !slices.ContainsFunc((*all)[i], isKnown):
			(*all)[i] = append((*all)[i], usedServer{server, host})
		}
	}
}

func (all clusters) index(server journal.Server) int {
	return slices.IndexFunc(all, func(servers []usedServer) bool {
		return slices.ContainsFunc(servers, func(r usedServer) bool { return r.IsSameCluster(server) }) &&
			!slices.ContainsFunc(servers, func(r usedServer) bool { return r.UID != "" && server.UID != "" && r.UID != server.UID })
	})
}

// name returns the label for a server's cluster, or "" if the run uses only one. The label is the first of these that
// is unique: the kubeconfig context, the server's URL, or the URL with the host that connected to it.
func (all clusters) name(server journal.Server) string {
	own := all.index(server)
	if len(all) < 2 || own < 0 {
		return ""
	}
	others := slices.Concat(slices.Delete(slices.Clone(all), own, own+1)...)
	for _, nameOf := range []func(usedServer) string{
		func(r usedServer) string { return r.Context },
		func(r usedServer) string { return r.URL },
		func(r usedServer) string { return r.URL + " from " + cmp.Or(r.host, "the controller") },
	} {
		name := nameOf(all[own][0])
		if name != "" && !slices.ContainsFunc(others, func(r usedServer) bool { return nameOf(r) == name }) {
			return name
		}
	}
	return fmt.Sprint("cluster ", own+1)
}

func (all clusters) shown(redactor *redact.Redactor) []Cluster {
	shown := []Cluster{}
	for _, r := range slices.Concat(all...) {
		c := Cluster{
			Name:    redactor.MaskDistinctiveSecrets(all.name(r.Server)),
			Server:  redactor.MaskDistinctiveSecrets(r.URL),
			Context: redactor.MaskDistinctiveSecrets(r.Context),
		}
		if !slices.Contains(shown, c) {
			shown = append(shown, c)
		}
	}
	return slices.DeleteFunc(slices.Clone(shown), func(c Cluster) bool {
		saysMore := func(other Cluster) bool {
			return other.Name == c.Name && other.Server == c.Server && other.Context != ""
		}
		return c.Context == "" && slices.ContainsFunc(shown, saysMore)
	})
}
