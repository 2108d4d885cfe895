package live

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

func TestARefusedLoginNamesItsCause(t *testing.T) {
	for reply, cause := range map[string]string{
		"-ERR max number of clients reached\r\n":                             "no connection to spare",
		"-ERR unknown command `HELLO`, with args beginning with: s3cret\r\n": "Redis 7.0 or later",
	} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		go func() {
			if conn, err := listener.Accept(); err == nil {
				_, _ = conn.Read(make([]byte, 4096))
				_, _ = io.WriteString(conn, reply)
				_ = conn.Close()
			}
		}()
		_, err = dial(t.Context(), &redis.Options{Addr: listener.Addr().String(), ReadTimeout: time.Minute})
		require.ErrorContains(t, err, cause)
		require.NotContains(t, err.Error(), "s3cret")
	}
}
