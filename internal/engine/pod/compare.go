package pod

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// inspectScript is a shell function that prints the type of each given path, followed by the checksums and modes of the
// regular files.
const inspectScript = `cd "$1" 2>/dev/null || { echo end; exit 0; }
look() {
  for name do
    shift
    if [ -L "$name" ]; then echo "is $([ -d "$name" ] && echo d)l $(readlink "$name" | sha256sum)"
    elif [ -d "$name" ]; then echo 'is d '
    elif [ -f "$name" ] && [ -r "$name" ]; then echo 'is f '; set -- "$@" "$name"
    else echo "is $([ -f "$name" ] && echo unreadable)- "; fi
  done
  [ $# = 0 ] || { sha256sum "$@"; stat -c 'mode %a' "$@"; } 2>/dev/null
}
`

// comparison lists the files in a container's folder that differ from the files to upload.
type comparison struct {
	differing []entry
	unchecked bool // some files count as different only because the container gave no checksum
}

func (c Container) compare(ctx context.Context, folder string, entries []entry, withModes bool) (comparison, error) {
	if c.noShell {
		return comparison{differing: entries, unchecked: true}, nil
	}
	const namesAtOnce = 100
	var script, answer strings.Builder
	script.WriteString(inspectScript)
	for batch := range slices.Chunk(entries, namesAtOnce) {
		script.WriteString("look")
		for _, e := range batch {
			script.WriteString(" " + quote("./"+e.name))
		}
		script.WriteString("\n")
	}
	// The script is too long for a command line, so it is sent on stdin. The shell reads all of it before it runs any.
	if err := c.script(ctx, `eval "$(cat)"`, strings.NewReader(script.String()+"echo end\n"), &answer, folder); err != nil {
		return comparison{}, err
	}
	if !strings.HasSuffix(answer.String(), "end\n") {
		return comparison{}, fmt.Errorf("%s: %w", c, errConnectionLost)
	}
	return parseInspection(answer.String(), entries, withModes), nil
}

func parseInspection(answer string, entries []entry, withModes bool) comparison {
	lines := func(pattern string) [][]string {
		return regexp.MustCompile("(?m)^"+pattern).FindAllStringSubmatch(answer, -1)
	}
	kinds := lines(`is (\S+) (\w*)`)
	sums := lines(`\\?([0-9a-f]{64})  `)
	modes := lines(`mode ([0-7]+)$`)
	if len(kinds) != len(entries) {
		return comparison{differing: entries}
	}
	files := len(lines(`is f $`))
	result := comparison{unchecked: len(sums) != files || len(lines(`is d?l $`)) > 0}
	file := 0
	for i, e := range entries {
		kind := kinds[i][1]
		same := false
		switch {
		case e.mode.IsDir():
			same = strings.HasPrefix(kind, "d")
		case e.isLink():
			same = strings.HasSuffix(kind, "l") && kinds[i][2] == fmt.Sprintf("%x", sha256.Sum256([]byte(e.link+"\n")))
		case kind == "f":
			same = len(sums) == files && sums[file][1] == e.sum
			if same && withModes && len(modes) == files {
				mode, _ := strconv.ParseUint(modes[file][1], 8, 32)
				same = fs.FileMode(mode).Perm() == e.mode.Perm()
			}
		}
		switch kind {
		case "f":
			file++
		case "unreadable-":
			result.unchecked = true
		}
		if !same {
			result.differing = append(result.differing, e)
		}
	}
	return result
}

// quote quotes text as a single word for sh.
func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
