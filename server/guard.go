package server

import (
	"crypto/subtle"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"remit/internal/fault"
)

// Guard says who may reach the server over HTTP.
type Guard struct {
	Token string
	Hosts []string // names, besides localhost, by which it may be reached
}

// checkSite refuses requests from other web sites. Against DNS rebinding, the
// Host must be an allowed name or this socket's address. Against cross-site
// requests, so must the Origin, if there is one.
func (g Guard) checkSite(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		origin, err := url.Parse(req.Header.Get("Origin"))
		host := (&url.URL{Host: req.Host}).Hostname()
		switch {
		case !g.allowsHost(req, host):
			deny(w, http.StatusForbidden, fault.New(fault.Forbidden, "this server is not known as %.100q", host).
				Then("Reach it as localhost, or start it with --allow-host NAME."))
		case err != nil || origin.String() != "" && !g.allowsHost(req, origin.Hostname()):
			deny(w, http.StatusForbidden, fault.New(fault.Forbidden, "pages from %.100q may not call this server", req.Header.Get("Origin")).
				Then("Call it from an MCP client, or start it with --allow-host NAME."))
		default:
			next.ServeHTTP(w, req)
		}
	})
}

func (g Guard) allowsHost(req *http.Request, host string) bool {
	if ip := net.ParseIP(host); ip != nil {
		local, _ := req.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		if ip.IsLoopback() || local != nil && local.IP.Equal(ip) {
			return true
		}
	}
	return strings.EqualFold(host, "localhost") || slices.ContainsFunc(g.Hosts, func(name string) bool { return strings.EqualFold(name, host) })
}

func (g Guard) authorize(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		scheme, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
		valid := g.Token != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(g.Token)) == 1
		switch {
		case !valid:
			w.Header().Set("WWW-Authenticate", `Bearer realm="remit"`)
			deny(w, http.StatusUnauthorized, fault.New(fault.Unauthorized, "the bearer token is missing or wrong").
				Then("Send the header Authorization: Bearer TOKEN, with REMIT_TOKEN or the token that the server showed when it started."))
		case req.ContentLength > maxRequestBytes:
			deny(w, http.StatusRequestEntityTooLarge, fault.New(fault.TooLarge, "the request is larger than %d MiB", maxRequestBytes>>20).
				Then("Send less at a time. Nothing was done."))
		default:
			next.ServeHTTP(w, req)
		}
	})
}

func deny(w http.ResponseWriter, status int, refusal *fault.Error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]*fault.Error{"error": refusal}) // the caller may have gone
}
