package browsertest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

// A launcher says how to get a WebDriver BiDi session with one browser.
type launcher struct {
	server       *exec.Cmd
	announcement *regexp.Regexp // finds the port in the server's output
	capabilities object
}

var launchers = map[string]func(profile string) (launcher, error){"chromium": chromium, "firefox": firefox}

func chromium(profile string) (launcher, error) {
	binary, err := exec.LookPath("chromium")
	args := []string{
		"headless", "disable-gpu", "hide-scrollbars", "remote-debugging-pipe", "user-data-dir=" + profile,
		"disable-background-networking", "disable-component-update", "disable-quic", "host-resolver-rules=MAP * ~NOTFOUND",
		"disable-ipc-flooding-protection", // a test follows links faster than a page is allowed to
	}
	if os.Geteuid() == 0 {
		args = append(args, "no-sandbox")
	}
	return launcher{
		exec.Command("chromedriver", "--port=0"),
		regexp.MustCompile(`started successfully on port (\d+)`),
		object{"goog:chromeOptions": object{"binary": binary, "args": args}},
	}, err
}

// Under remote control Firefox turns off its updates and telemetry. The rest of its own traffic
// stops at the look-up. Scrollbars take no width, as on a phone.
const firefoxPreferences = `
user_pref("network.dns.disabled", true);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("ui.useOverlayScrollbars", 1);
`

func firefox(profile string) (launcher, error) {
	return launcher{
		exec.Command("firefox", "--headless", "--profile", profile, "--remote-debugging-port=0"),
		regexp.MustCompile(`WebDriver BiDi listening on ws://127\.0\.0\.1:(\d+)`),
		object{},
	}, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPreferences), 0o600)
}

// dieWithTheTests ends the browser even after a panic, where the system can.
var dieWithTheTests *syscall.SysProcAttr

// run starts the browser, lends it to use, and stops it.
func (l launcher) run(use func(*session)) error {
	output, err := l.server.StdoutPipe()
	if err != nil {
		return err
	}
	l.server.Stderr, l.server.SysProcAttr = l.server.Stdout, dieWithTheTests
	if err := l.server.Start(); err != nil {
		return err
	}
	defer func() { _, _ = l.server.Process.Kill(), l.server.Wait() }()

	port, err := l.port(output)
	if err != nil {
		return err
	}
	go func() { _, _ = io.Copy(io.Discard, output) }()
	s, err := connect("127.0.0.1:"+port, l.capabilities)
	if err != nil {
		return err
	}
	use(s)
	return s.close()
}

func (l launcher) port(output io.Reader) (string, error) {
	var said []string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if match := l.announcement.FindStringSubmatch(lines.Text()); match != nil {
			return match[1], nil
		}
		said = append(said, lines.Text())
	}
	return "", fmt.Errorf("%v ended at once:\n%s", l.server, strings.Join(said, "\n"))
}
