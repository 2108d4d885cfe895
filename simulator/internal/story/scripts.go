package story

import (
	"regexp"
	"strconv"
	"strings"

	"example.com/locklab/simulator/internal/model"
	"example.com/locklab/simulator/internal/monitor"
)

// Script is the name of a script whose job is not known.
const Script = "script"

var jobs = map[monitor.Phase]string{monitor.Waiting: "acquire", monitor.Working: "renew", monitor.Releasing: "release"}

var luaCall = regexp.MustCompile(`redis\.p?call\(\s*["'](\w+)`)

// scriptName is such as "release script".
// A script that a lone worker never sends, or a scenario's, is judged by what it can do to the lock.
func scriptName(p model.Profile, command []string) string {
	lua := p.Scripts.Lua(command)
	if job, ok := jobs[p.Scripts.UsualPhase(lua)]; ok {
		return job + " script"
	}
	var writes string
	for _, call := range luaCall.FindAllStringSubmatch(lua, -1) {
		if name := strings.ToUpper(call[1]); !strings.HasSuffix(name, "GET") && !strings.HasSuffix(name, "EXISTS") {
			writes += name
		}
	}
	switch onLock := len(command) > 3 && p.LockKeys.Has(command[3]); {
	case onLock && (writes == "PEXPIRE" || writes == "EXPIRE"):
		return "renew script"
	case onLock && writes == "DEL":
		return "release script"
	}
	return Script
}

// scriptCall gives "release script (A)". Only a script without a job needs its keys to be told apart.
func scriptCall(p model.Profile, command []string) string {
	name, args := scriptName(p, command), command[3:]
	if keys, err := strconv.Atoi(command[2]); err == nil && name != Script && keys >= 0 && keys <= len(args) {
		args = args[keys:]
	}
	if len(args) == 0 {
		return name
	}
	return name + " (" + strings.Join(args, " ") + ")"
}
