package browsertest

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// object is a JSON object in a command.
type object = map[string]any

// session speaks WebDriver BiDi (https://www.w3.org/TR/webdriver-bidi/), one command at a time.
type session struct {
	socket *websocket.Conn
	events []event // what came in between the replies
}

// event is a line in the console, or a request.
type event struct {
	Text    string
	Request struct{ URL string }
}

func connect(address string, capabilities object) (*session, error) {
	socket, _, err := websocket.Dial(context.Background(), "ws://"+address+"/session", nil)
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(-1) // a screenshot is one message
	s := &session{socket: socket}
	if _, err := s.send("session.new", object{"capabilities": object{"alwaysMatch": capabilities}}); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *session) send(method string, params object) (result json.RawMessage, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	if err := wsjson.Write(ctx, s.socket, object{"id": 1, "method": method, "params": params}); err != nil {
		return nil, fmt.Errorf("%s: %w", method, err)
	}
	for {
		var reply struct {
			Type, Error, Message string
			Result               json.RawMessage
			Params               event
		}
		if err := wsjson.Read(ctx, s.socket, &reply); err != nil {
			return nil, fmt.Errorf("%s: %w", method, err)
		}
		switch reply.Type {
		case "event":
			s.events = append(s.events, reply.Params)
		case "error":
			return nil, fmt.Errorf("%s: %s: %s", method, reply.Error, reply.Message)
		default:
			return reply.Result, nil
		}
	}
}

// close ends the browser. It waits for the other side to hang up, because until then the profile is being written.
func (s *session) close() error {
	_, err := s.send("browser.close", object{})
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	<-s.socket.CloseRead(ctx).Done()
	return err
}
