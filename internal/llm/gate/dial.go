package gate

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gomodule/redigo/redis"
)

const (
	defaultPort = "6379"
	// keepAlive finds a subscription whose connection has died in silence.
	keepAlive = 15 * time.Second
)

// dialer reads a redis.url. The library's own reader has no Unix sockets, and finds a bad URL only when it dials.
func dialer(rawURL string) (func() (redis.Conn, error), error) {
	bad := errors.New("redis.url is not a redis://, rediss:// or unix:// URL") // a parser's error would quote the password
	u, err := url.Parse(rawURL)
	if err != nil || u.Opaque != "" {
		return nil, bad
	}
	network, address, database := "unix", u.Path, u.Query().Get("db")
	if u.Scheme == "redis" || u.Scheme == "rediss" {
		network, address = "tcp", net.JoinHostPort(cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), defaultPort))
		database = cmp.Or(database, strings.Trim(u.Path, "/"))
	} else if u.Scheme != "unix" {
		return nil, bad
	}
	number, err := strconv.Atoi(cmp.Or(database, "0"))
	if err != nil || number < 0 || address == "" {
		return nil, bad
	}
	password, _ := u.User.Password()
	skipVerify, _ := strconv.ParseBool(u.Query().Get("skip_verify"))
	return func() (redis.Conn, error) {
		return redis.Dial(network, address, redis.DialUsername(u.User.Username()), redis.DialPassword(password), redis.DialDatabase(number),
			redis.DialUseTLS(u.Scheme == "rediss"), redis.DialTLSSkipVerify(skipVerify), redis.DialKeepAlive(keepAlive),
			redis.DialConnectTimeout(commandTimeout), redis.DialTLSHandshakeTimeout(commandTimeout),
			redis.DialReadTimeout(commandTimeout), redis.DialWriteTimeout(commandTimeout))
	}, nil
}
