package main

import (
	"cmp"
	"fmt"
	"time"
)

// A brief slowdown of the machine distorts a short run more than a long run. So work that can be repeated runs again in
// the same turn, until it has taken minTurnDuration or has run maxRunsPerTurn times.
const minTurnDuration, maxRunsPerTurn = 10 * time.Second, 3

// comparison is a piece of work that is timed on two sides: Hawser, and a peer such as kubernetes.core or kubectl.
type comparison struct {
	name, peer string
	target     float64 // how many times faster Hawser must be
	kubeconfig string  // the kubeconfig for the timed runs; by default, they connect directly
	// command returns the command that does the work, for the peer or for Hawser.
	command func(peer bool, p runTarget) command
	// seed, if set, prepares a namespace once, which all runs of that side then use. Otherwise each run gets a new
	// namespace.
	seed func(peer bool, p runTarget)
	// cleanUp, if set, is called when a namespace is no longer needed, to remove objects that would slow down later runs.
	cleanUp func(p runTarget)
}

// compare times a comparison and prints its row. The sides take turns, so that a slow period on the machine affects
// both.
func (l *fixture) compare(w comparison) {
	type side struct {
		isPeer          bool
		seededNamespace string
		samples         []sample
	}
	hawserSide, peerSide := &side{}, &side{isPeer: true}
	sides := []*side{hawserSide, peerSide}
	if !*peers {
		sides = sides[:1]
	}
	once := func(current *side, kubeconfig string) sample {
		p := runTarget{l.direct, current.seededNamespace}
		if p.namespace == "" {
			p.namespace = l.namespace()
			if w.seed != nil {
				current.seededNamespace = p.namespace
				w.seed(current.isPeer, p)
			}
		}
		timed := runTarget{kubeconfig, p.namespace}
		c := w.command(current.isPeer, timed)
		before := l.requests()
		l.waitUntilIdle()
		s := l.run(c, timed)
		s.Requests = l.requests() - before
		if w.cleanUp != nil && w.seed == nil {
			w.cleanUp(p)
		}
		return s
	}
	for range *runs {
		for _, current := range sides {
			var spent time.Duration
			for count := 0; count == 0 || w.seed != nil && count < maxRunsPerTurn && spent < minTurnDuration; count++ {
				s := once(current, cmp.Or(w.kubeconfig, l.direct))
				current.samples = append(current.samples, s)
				spent = spent + s.Wall
			}
		}
	}
	for _, current := range sides {
		if w.cleanUp != nil && current.seededNamespace != "" {
			w.cleanUp(runTarget{l.direct, current.seededNamespace})
		}
	}
	ours, theirs := medians(hawserSide.samples), medians(peerSide.samples)
	ratio := theirs.wall.Seconds() / ours.wall.Seconds()
	decimals := 1
	if ratio < 1 {
		decimals = 2
	}
	verdict := ""
	if *peers && ratio < w.target {
		verdict = ", **missed**"
	}
	fmt.Printf("| %s | %s | %.2f s | %.2f s | %.*f× | %g×%s | %d / %d | %d / %d |\n",
		w.name, w.peer, ours.wall.Seconds(), theirs.wall.Seconds(), decimals, ratio,
		w.target, verdict, ours.megabytes, theirs.megabytes, ours.requests, theirs.requests)
}
