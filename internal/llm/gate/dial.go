package gate

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gomodule/redigo/redis"
)

const (
	defaultPort = "6379"
	// keepAlive finds a subscription whose connection has died in silence.
	keepAlive = 15 * time.Second
)

// dialer finds the server that has the gate's keys: a lone one, a cluster's node, or the master that Sentinels name.
type dialer struct {
	network string
	// addresses are those in the URL. With a master's name they are Sentinels.
	addresses []string
	master    string
	// options are for the server itself.
	options, sentinelOptions []redis.DialOption
	// moved is the node that a cluster last pointed to.
	moved atomic.Pointer[string]
}

// newDialer reads a redis.url. The library's own reader has no Unix sockets, and finds a bad URL only when it dials.
func newDialer(rawURL string) (*dialer, error) {
	bad := errors.New("redis.url is not a redis://, rediss:// or unix:// URL") // a parser's error would quote the password
	u, err := url.Parse(rawURL)
	if err != nil || u.Opaque != "" {
		return nil, bad
	}
	query := u.Query()
	network, address, database := "unix", u.Path, query.Get("db")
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
	skipVerify, _ := strconv.ParseBool(query.Get("skip_verify"))
	options := func(user, password string, database int) []redis.DialOption {
		return []redis.DialOption{
			redis.DialUsername(user), redis.DialPassword(password), redis.DialDatabase(database),
			redis.DialUseTLS(u.Scheme == "rediss"), redis.DialTLSSkipVerify(skipVerify), redis.DialKeepAlive(keepAlive),
			redis.DialConnectTimeout(commandTimeout), redis.DialTLSHandshakeTimeout(commandTimeout),
			redis.DialReadTimeout(commandTimeout), redis.DialWriteTimeout(commandTimeout),
		}
	}
	return &dialer{
		network: network, addresses: append([]string{address}, query["addr"]...), master: query.Get("master_name"),
		options:         options(u.User.Username(), password, number),
		sentinelOptions: options(query.Get("sentinel_username"), query.Get("sentinel_password"), 0),
	}, nil
}

func (d *dialer) dial() (conn redis.Conn, err error) {
	addresses := d.addresses
	moved := d.moved.Load()
	if moved != nil {
		addresses = append([]string{*moved}, addresses...)
	}
	for _, address := range addresses {
		if d.master != "" {
			if address, err = d.askSentinel(address); err != nil {
				continue
			}
		}
		if conn, err = redis.Dial(d.network, address, d.options...); err == nil {
			break
		}
		d.moved.CompareAndSwap(moved, nil)
	}
	return conn, err
}

func (d *dialer) askSentinel(address string) (master string, err error) {
	conn, err := redis.Dial(d.network, address, d.sentinelOptions...)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	found, err := redis.Strings(conn.Do("SENTINEL", "get-master-addr-by-name", d.master))
	if err != nil || len(found) != 2 {
		return "", errors.Join(fmt.Errorf("the Sentinel at %s does not name the master %q", address, d.master), err)
	}
	return net.JoinHostPort(found[0], found[1]), nil
}

// dialForScripts gives a connection that closes itself once it turns out to lead to the wrong server.
func (d *dialer) dialForScripts() (redis.Conn, error) {
	conn, err := d.dial()
	if err != nil {
		return nil, err
	}
	return scriptConn{conn, d}, nil
}

type scriptConn struct {
	redis.Conn
	dialer *dialer
}

var movedTo = regexp.MustCompile(`^MOVED \d+ (.*):(\d+)$`)

func (c scriptConn) Do(command string, args ...any) (any, error) {
	reply, err := c.Conn.Do(command, args...)
	refusal, _ := errors.AsType[redis.Error](err)
	node := movedTo.FindStringSubmatch(string(refusal))
	if node != nil {
		c.dialer.moved.Store(new(net.JoinHostPort(node[1], node[2])))
	}
	if node != nil || strings.Contains(string(refusal), "READONLY") {
		_ = c.Close()
	}
	return reply, err
}
