package deploymenttest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// Server is the address of a service under test.
type Server struct {
	T    testing.TB
	Addr string
}

// Answer is a response, read whole. Its Status is 0 if the request failed, which fails the test too.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// Field returns a field of a JSON body, or nil.
func (a Answer) Field(name string) any {
	var fields map[string]any
	_ = json.Unmarshal([]byte(a.Body), &fields) // not every answer is JSON
	return fields[name]
}

// Text returns a field of a JSON body that is a string, or "".
func (a Answer) Text(name string) string {
	text, _ := a.Field(name).(string)
	return text
}

// Do sends target byte for byte, which net/http would not. Each header is "Name: value". It is safe for
// concurrent use.
func (s Server) Do(method, target, body string, headers ...string) Answer {
	s.T.Helper()
	if !slices.ContainsFunc(headers, func(header string) bool { return strings.HasPrefix(header, "Host:") }) {
		headers = append(slices.Clip(headers), "Host: "+s.Addr)
	}
	answer, err := s.exchange(method, fmt.Sprintf("%s %s HTTP/1.1\r\nConnection: close\r\nContent-Length: %d\r\n%s\r\n%s",
		method, target, len(body), strings.Join(append(headers, ""), "\r\n"), body))
	assert.NoError(s.T, err, "%s %.100s", method, target)
	return answer
}

// Get is Do with no body.
func (s Server) Get(target string, headers ...string) Answer {
	s.T.Helper()
	return s.Do(http.MethodGet, target, "", headers...)
}

func (s Server) exchange(method, request string) (Answer, error) {
	conn, err := net.Dial("tcp", s.Addr)
	if err != nil {
		return Answer{}, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(2 * Patience)); err != nil {
		return Answer{}, err
	}
	_, _ = io.WriteString(conn, request) // a server may refuse a large request before it has all of it
	response, err := http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: method})
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Answer{Status: response.StatusCode, Header: response.Header, Body: string(body)}, err
}
