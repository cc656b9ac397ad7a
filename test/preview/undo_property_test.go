package preview

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

const allDataKinds = "--prune-kinds Namespace,CustomResourceDefinition,PersistentVolumeClaim"

// saboteur makes one write of a process go wrong. The writes to the history and its lock count too.
type saboteur struct {
	mu     sync.Mutex
	victim *started
	fault  string
	left   int // the writes that are let through first
	struck bool
}

// The faults that end a run. The others are the TransientFaults, which a run must get past.
const (
	refusal         = "refusal"
	killBeforeWrite = "kill before the write"
	killAfterWrite  = "kill after the write"
)

func (b *saboteur) aim(victim *started, fault string, skip int) {
	victim.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.victim, b.fault, b.left, b.struck = victim, fault, skip, false
}

// standDown lets all requests through, and reports whether the fault has struck.
func (b *saboteur) standDown() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.victim = nil
	return b.struck
}

func (b *saboteur) intercept(w http.ResponseWriter, r *http.Request, next http.Handler) {
	b.mu.Lock()
	victim, fault := b.victim, b.fault
	isDead := victim != nil && b.struck && strings.HasPrefix(fault, "kill")
	strikes := victim != nil && !b.struck && IsWrite(r) && b.left == 0
	if b.struck = b.struck || strikes; IsWrite(r) {
		b.left--
	}
	b.mu.Unlock()
	switch {
	case isDead: // Ansible's workers are in process groups of their own, and would outlive it by a moment.
		RespondWithStatus(w, 401, "Unauthorized")
	case !strikes:
		next.ServeHTTP(w, r)
	case fault == refusal:
		RespondWithStatus(w, 403, "Forbidden")
	case TransientFaults[fault] != nil:
		TransientFaults[fault](w, r, next)
	default:
		if fault == killAfterWrite {
			ForwardAndDropResponse(r, next)
		}
		_ = syscall.Kill(-victim.Process.Pid, syscall.SIGKILL) // The process may have ended by itself.
		RespondWithStatus(w, 401, "Unauthorized")
	}
}

// sabotage runs a command with one fault, and reports whether the command made so many writes that the fault struck.
func (s *recordedSite) sabotage(b *saboteur, command *started, fault string, skip int) bool {
	s.Helper()
	b.aim(command, fault, skip)
	code := command.wait()
	struck := b.standDown()
	if isHarmless := !struck || TransientFaults[fault] != nil; isHarmless && code != 0 {
		s.Fatalf("%s at write %d: exit code %d\n%s\n%s", fault, skip, code, tail(command.stdout.String()), tail(command.stderr.String()))
	}
	s.expireLock()
	return struck
}

func (s *recordedSite) lastRun() (number int) {
	for _, name := range s.ObjectNames(s, "Secret", s.home) {
		var one int
		if _, err := fmt.Sscanf(name, "hawser.history.site.%d", &one); err == nil && strings.Count(name, ".") == 3 {
			number = max(number, one)
		}
	}
	return number
}

// undoRunsAfter undoes the runs that have been recorded since the given one, if any, and expects the site to be as before.
func (s *recordedSite) undoRunsAfter(number int, before map[string]string, flags string) {
	s.Helper()
	if s.lastRun() == number {
		s.expectAsBefore(before, nil)
	} else {
		s.undoAndCompare(before, fmt.Sprint(number+1, " ", flags))
	}
}

func TestARandomPlaybookThatFailsOrIsKilledIsUndone(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s, a, b := newRecordedSite(t), &taskGenerator{Rand: rand.New(rand.NewPCG(seed, 2))}, &saboteur{}
			s.write(strings.Join(a.steadyTasks(), ""))
			s.run()
			s.useProxy(b.intercept)
			var tasks []string
			for len(tasks) < 25 {
				tasks = append(tasks, a.anyTask()+"\n  ignore_errors: true")
			}
			s.write(strings.Join(tasks, ""))
			fault, skip := []string{killAfterWrite, refusal, killBeforeWrite}[seed%3], 10+a.IntN(60)
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("%s at write %d of%s", fault, skip, strings.Join(tasks, ""))
				}
			})
			before := s.snapshot()
			s.sabotage(b, s.prepare("apply --yes --history "+s.history), fault, skip)
			s.undoRunsAfter(0, before, []string{"", allDataKinds}[seed%2])
		})
	}
}

// sweptSite returns a site whose playbook makes an edit, a creation, a deletion and an upgrade, with the site's snapshot.
func sweptSite(t *testing.T, b *saboteur) (*recordedSite, map[string]string) {
	s := newRecordedSite(t)
	release := s.chart(valueChart)
	apply := "\n- k8s: {namespace: '{{ ns }}', " + ServerSide + ", definition: [%s]}"
	edited := "{kind: ConfigMap, metadata: {name: edited}, data: {k: %s}}"
	s.write(fmt.Sprintf(apply, fmt.Sprintf(edited, "old")) + configMap("ns", "deleted", "old") + release("values: {k: old}"))
	s.run()
	s.write(fmt.Sprintf(apply, fmt.Sprintf(edited, "new")+", {kind: ConfigMap, metadata: {name: created}}") +
		deletion("ConfigMap", "deleted") +
		release("values: {k: new}"))
	s.useProxy(b.intercept)
	return s, s.snapshot()
}

// faultAt returns the fault for a write of a sweep. Each takes its turn, and -seed shifts the turns.
func faultAt(write int) string {
	faults := []string{killAfterWrite, refusal, killBeforeWrite}
	transient := slices.DeleteFunc(slices.Sorted(maps.Keys(TransientFaults)), func(name string) bool { return name == "429" })
	turn := write + int(*firstSeed)
	return append(faults, transient[turn/4%len(transient)])[turn%4]
}

func TestARunIsUndoneAfterAFaultAtAnyOfItsWrites(t *testing.T) {
	b := &saboteur{}
	s, before := sweptSite(t, b)
	for write, struck := 0, true; struck; write++ {
		t.Logf("%s at write %d", faultAt(write), write)
		earlier := s.lastRun()
		command := &started{Cmd: s.withCallback().Command(t, "ansible-playbook",
			append([]string{s.path("site.yml")}, s.ansible.Args...)...)}
		command.Stdout, command.Stderr = &command.stdout, &command.stderr
		struck = s.sabotage(b, command, faultAt(write), write)
		s.undoRunsAfter(earlier, before, "")
	}
}

func TestAnUndoIsFinishedByRunningItAgainAfterAFaultAtAnyOfItsWrites(t *testing.T) {
	b := &saboteur{}
	s, before := sweptSite(t, b)
	s.withCallback("HAWSER_HISTORY_MAX=3").RunPlaybook(t, s.path("site.yml"))
	states := []map[string]string{before, s.snapshot()}
	// Each undo takes the one before it back, so the site goes back and forth.
	for write, struck := 0, true; struck; write++ {
		t.Logf("%s at write %d", faultAt(write), write)
		earlier := s.lastRun()
		struck = s.sabotage(b, s.withoutAnsible("undo --yes"), faultAt(write), write)
		if runs := s.runs(); runs[len(runs)-1] != fmt.Sprint(earlier+1, " succeeded") {
			s.undo(0, "")
		}
		s.expectAsBefore(states[write%2], nil)
		// A resumed undo has left two runs, which would be undone one at a time.
		if s.lastRun() > earlier+1 {
			s.undo(0, fmt.Sprint(earlier+1))
			s.undoAndCompare(states[write%2], "")
		}
	}
}
