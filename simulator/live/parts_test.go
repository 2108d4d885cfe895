package live

import (
	"strings"
	"testing"
	"time"

	"example.com/locklab/simulator"
	"github.com/stretchr/testify/assert"
)

func TestTheGatePassesOnlyCommandsOnOurKeys(t *testing.T) {
	for command, passes := range map[string]bool{
		"SET P:lock token NX": true, "DEL P:a {P:a}:fence": true, "EVALSHA f00 1 P:lock orders": true,
		"SUBSCRIBE news": true, "SCRIPT load text": true, "EVAL text -1": true, "GET": true,
		"SET orders P:lock": false, "DEL P:lock orders": false, "RENAME P:lock orders": false,
		"EVAL text 2 P:lock orders": false, "EVAL text 9 orders": false, "COPY P:lock orders": false,
		"FLUSHALL": false, "FLUSHDB": false, "CONFIG SET dir P:": false, "DEBUG SLEEP 1": false,
		"SCRIPT flush": false, "SCRIPT": false, "KEYS P:*": false, "SELECT 1": false,
	} {
		_, err := ownKeys(strings.Fields(command), "P:")
		assert.Equal(t, passes, err == nil, "%s: %v", command, err)
	}
}

func TestStretchKeepsAFractionOfASecondAFraction(t *testing.T) {
	const ms = time.Millisecond
	for simulated, want := range map[time.Duration]time.Duration{300 * ms: 900 * ms, 500 * ms: 1500 * ms, 1000 * ms: 1000 * ms, 2500 * ms: 2500 * ms} {
		s := script{simulator.Trace{TTL: simulated}}
		assert.Equal(t, want, s.stretch(firstTTL)*simulated)
	}
}

func TestTokensAreNamedAfterTheirFirstSender(t *testing.T) {
	const first, second, third = "0b9f6a0e-3c1d-4a57-9d0e-5b1f2c7a8e44", "q1W+e2R/t3Y=u4I5o6P7", "7d444840-9dc0-11d1-b245-5ffdce74fad2"
	s := script{simulator.Trace{Events: []simulator.Event{{Text: "PUBLISH a_long_constant_channel"}}}}
	n := names{prefix: "locklab:ABCDEFGHIJKLMNOPQRSTUVWXYZ:"}
	n.learn([][]string{{"SET", n.prefix + "lock", first + "/" + first}, {"PUBLISH", "a_long_constant_channel", second}}, 1, s)
	n.learn([][]string{{"EVALSHA", strings.Repeat("f", 40), "0", first, third, "1798882437930789"}}, 0, s)

	assert.Equal(t, []token{{first, "B", 1}, {second, "B2", 1}, {third, "A", 0}}, n.tokens)
	assert.Equal(t, "{lock}:line:B/A", n.show(n.real("{"+prefixMark+"lock}:line:B/A")))
	assert.Equal(t, []int{1, 0}, n.makers([]string{first + "/" + third, second}))
}
