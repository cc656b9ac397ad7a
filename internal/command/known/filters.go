package known

import (
	"slices"
	"strings"
	"sync"

	"github.com/hawser-k8s/hawser/internal/process/lazy"
)

// filter describes a text-processing program such as grep, with the flags that cannot make it start another program.
type filter struct {
	flags flags
	// script is the flag that can give the pattern or script in place of the first operand, such as grep's --regexp. It
	// is "" if the filter takes no script.
	script string
	// isSafeScript reports whether a script for the filter is unable to start a program or write a file.
	isSafeScript func(string) bool
	// operands says how the filter uses its other operands, and maxOperands is their maximum number, or 0 for no limit.
	operands    role
	maxOperands int
}

// firstOperand is the value of filter.script for a filter whose script can only be given as its first operand.
const firstOperand = "(none)"

const digits = " -0 -1 -2 -3 -4 -5 -6 -7 -8 -9"

var filters = sync.OnceValue(func() map[string]filter {
	grep := filter{script: "--regexp", operands: readsPath, flags: switches("-E,--extended-regexp -F,--fixed-strings -P,--perl-regexp "+
		"-i,--ignore-case -v,--invert-match -w,--word-regexp -x,--line-regexp -c,--count -o,--only-matching -q,--quiet,--silent "+
		"-s,--no-messages -n,--line-number -h,--no-filename -a,--text -z --color"+digits).
		with(plain, "--regexp,-e -m,--max-count -A,--after-context -B,--before-context -C,--context")}
	lines := filter{operands: readsPath, flags: switches("-q"+digits).with(plain, "-n,--lines -c,--bytes")}
	awk := filter{script: firstOperand, isSafeScript: isSafeAwk, operands: readsPath, flags: values("-F -v")}
	reader := func(f flags) filter { return filter{flags: f, operands: readsPath} }
	return map[string]filter{
		"grep": grep, "egrep": grep, "fgrep": grep, "head": lines, "tail": lines, "awk": awk, "gawk": awk, "mawk": awk,
		"jq": {script: firstOperand, operands: readsPath, flags: switches("-r,--raw-output -j,--join-output -c,--compact-output "+
			"-e,--exit-status -s,--slurp -n,--null-input -R,--raw-input -S,--sort-keys -M,--monochrome-output -a,--ascii-output --tab").
			with(plain, "--indent").with(twoValues, "--arg --argjson").with(readsAfterName, "--rawfile --slurpfile")},
		"sed": {script: "--expression", isSafeScript: isSafeSed, operands: readsPath,
			flags: switches("-n,--quiet,--silent -E,-r,--regexp-extended -z").with(plain, "--expression,-e")},
		"cat":    reader(switches("-n -s")),
		"base64": reader(switches("-d,-D,--decode -i,--ignore-garbage").with(plain, "-w,--wrap")),
		"cut":    reader(switches("-s --complement").with(plain, "-d,--delimiter -f,--fields -c,--characters -b,--bytes")),
		"wc":     reader(switches("-l,--lines -w,--words -c,--bytes -m,--chars")),
		"sort":   reader(switches("-n -r,--reverse -u,--unique -V,--version-sort -h -f -b -s -g").with(plain, "-k,--key -t")),
		"paste":  reader(switches("-s").with(plain, "-d")),
		"rev":    reader(nil), "tac": reader(nil), "md5sum": reader(nil), "sha1sum": reader(nil), "sha256sum": reader(nil),
		"uniq":     {flags: switches("-c -d -u -i"), operands: readsPath, maxOperands: 1}, // uniq would write to its second operand.
		"tee":      {flags: switches("-a,--append"), operands: writesFile},
		"tr":       {flags: switches("-d,--delete -s,--squeeze-repeats -c,-C")},
		"basename": {}, "dirname": {}, "envsubst": {},
		// echo and printf are shell builtins in a script, but real programs when Ansible's command module runs them.
		"echo": {flags: switches("-n -e -E")}, "printf": {},
	}
})

func (c *Command) parseFilter(args []string) error {
	f := filters()[c.Program]
	if err := c.parseFlagsAndOperands(args, f.flags); err != nil {
		return err
	}
	operands, scripts := c.operands(), c.FlagValues(f.script)
	if f.script == "" {
		scripts = nil
	} else if len(scripts) == 0 && len(operands) > 0 {
		scripts, operands = []string{operands[0].value}, operands[1:]
	}
	if f.isSafeScript != nil && slices.ContainsFunc(scripts, func(script string) bool { return !f.isSafeScript(script) }) {
		return NotAllowedf("the program of its %s may write a file or start a command", c.Program)
	}
	if f.maxOperands > 0 && len(operands) > f.maxOperands {
		return NotAllowedf("%s would write a file", c.Program)
	}
	for _, w := range operands {
		w.role = f.operands
	}
	return nil
}

// unsafeAwk matches the awk features that can run a program or write a file: system, getline, a pipe, @load,
// @include, and > after print.
var unsafeAwk = lazy.Regexp(`(?s)system|getline|@|\||print.*>|\\\n`)

func isSafeAwk(program string) bool {
	return !unsafeAwk().MatchString(strings.ReplaceAll(program, "||", ""))
}

// These patterns match the allowed parts of a sed script. A bracket expression may not contain a slash, because sed
// implementations parse that differently.
var (
	sedAddress = lazy.Regexp(`^[\s;]*((\d+|\$|/(\\.|\[[^]/\\]+\]|[^[\\/\n])*/I?)\s*,?\s*){0,2}!?\s*`)
	sedSimple  = lazy.Regexp(`^(\{|[dpqn=}]?\s*(;|\}|\n|$))`)
	sedFlags   = lazy.Regexp(`^[gpIi\d]*\s*(;|\}|\n|$)`)
)

// isSafeSed reports whether a sed script uses only the commands d, n, p, q, s and y. That excludes e, r and w, which
// run programs or access files, both as commands and as flags of s.
func isSafeSed(script string) bool {
	for script != "" {
		script = script[len(sedAddress().FindString(script)):]
		rest, isKnown := script, sedSimple().MatchString(script)
		if isKnown {
			rest = script[len(sedSimple().FindString(script)):]
		} else if len(script) > 2 && strings.Contains("sy", script[:1]) && strings.Contains("/|#,:@!%_", script[1:2]) {
			rest, isKnown = afterSubstitution(script[2:], script[1])
		}
		if script = rest; !isKnown {
			return false
		}
	}
	return true
}

func afterSubstitution(text string, delimiter byte) (rest string, isKnown bool) {
	brackets, ends := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == delimiter && brackets > 0, c == '\n', c == '\\' && brackets > 0 && i+1 < len(text) && text[i+1] == delimiter:
			return "", false
		case c == '\\' && brackets == 0:
			i++
		case c == '[' && ends == 0:
			brackets++
		case c == ']' && brackets > 0 && text[i-1] != '[' && !strings.HasSuffix(text[:i], "[^"):
			brackets--
		case c == delimiter:
			if ends++; ends == 2 {
				return text[i+1+len(sedFlags().FindString(text[i+1:])):], sedFlags().MatchString(text[i+1:])
			}
		}
	}
	return "", false
}
