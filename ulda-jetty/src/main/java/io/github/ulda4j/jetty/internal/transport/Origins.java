package io.github.ulda4j.jetty.internal.transport;

import io.github.ulda4j.internal.concurrency.Log;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;

/**
 * Which browser pages may connect, and the CORS headers that tell them so. Those are named in
 * strings, because early Jetty 12.0 has no constants for them.
 */
public final class Origins {
  private static final String ANY = "*";
  private static final HttpField VARY_ORIGIN = new HttpField(HttpHeader.VARY, "Origin");
  private static final Pattern ORIGIN =
      Pattern.compile(
          "([a-z][a-z0-9+.-]{0,31})://([a-z0-9_.-]{1,255}|\\[[0-9a-f:.]{2,45}\\])(:[0-9]{1,5})?/?");

  private final Set<String> listed;

  private Origins(Set<String> listed) {
    this.listed = listed;
  }

  public static Origins of(List<String> origins) {
    Set<String> listed = new HashSet<>();
    for (String origin : origins) {
      String canonical = origin.strip().equals(ANY) ? ANY : canonical(origin);
      if (canonical == null) {
        throw new IllegalArgumentException(
            "an allowed origin must look like https://app.example.com, with no path, but is: "
                + origin);
      }
      listed.add(canonical);
    }
    return new Origins(listed);
  }

  /** Returns whether the request may go on, and if so adds the headers that its page needs. */
  boolean admit(Exchange exchange, Log log) {
    HttpFields.Mutable answer = exchange.response().getHeaders();
    answer.ensureField(VARY_ORIGIN);
    String sent = exchange.request().getHeaders().get(HttpHeader.ORIGIN);
    if (sent == null) {
      return true;
    }
    String origin = canonical(sent);
    boolean named = origin != null && listed.contains(origin);
    if (named || listed.contains(ANY)) {
      answer.put("Access-Control-Allow-Origin", named ? sent : ANY);
      if (named) {
        answer.put("Access-Control-Allow-Credentials", "true");
      }
      return true;
    }
    if (origin != null && isOwn(origin, exchange.request())) {
      return true;
    }
    log.warn(
        "origin",
        () ->
            "Refused a page of "
                + (origin == null ? "an opaque origin" : origin)
                + ": list it in allowedOrigins (--allowed-origins), or have the proxy pass on the Host header");
    return false;
  }

  /**
   * Whether an admitted request may act on its browser's login. One that only the wildcard admits
   * may not: CORS keeps cookies from such a page's polling, but not from its WebSocket.
   */
  boolean trusts(Request request) {
    String sent = request.getHeaders().get(HttpHeader.ORIGIN);
    if (sent == null) {
      return true;
    }
    String origin = canonical(sent);
    return origin != null && (listed.contains(origin) || isOwn(origin, request));
  }

  /** Answers the preflight of an admitted origin. */
  static void preflight(Exchange exchange) {
    String headers = exchange.request().getHeaders().get("Access-Control-Request-Headers");
    exchange
        .response()
        .getHeaders()
        .add(HttpHeader.VARY, "Access-Control-Request-Headers")
        .put("Access-Control-Allow-Methods", "GET, POST")
        .put("Access-Control-Allow-Headers", headers)
        .put("Access-Control-Max-Age", "600");
    exchange.response().setStatus(204);
    exchange.callback().succeeded();
  }

  /**
   * A proxy that ends TLS hides the scheme, so a page's own scheme is assumed unless it is known to
   * be weaker. A page cannot forge X-Forwarded-Host: that needs a preflight, which it would fail.
   */
  private static boolean isOwn(String origin, Request request) {
    HttpFields headers = request.getHeaders();
    String scheme = origin.substring(0, origin.indexOf(':'));
    boolean secure =
        request.isSecure() || "https".equalsIgnoreCase(headers.get(HttpHeader.X_FORWARDED_PROTO));
    if (!scheme.equals("https") && (secure || !scheme.equals("http"))) {
      return false;
    }
    List<String> hosts = new ArrayList<>(headers.getCSV(HttpHeader.X_FORWARDED_HOST, false));
    hosts.add(request.getHttpURI().getAuthority());
    return hosts.stream().anyMatch(host -> origin.equals(canonical(scheme + "://" + host)));
  }

  private static @Nullable String canonical(String origin) {
    Matcher parts = ORIGIN.matcher(origin.strip().toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      return null;
    }
    String port = parts.group(3);
    boolean implied = port == null || port.equals(parts.group(1).equals("https") ? ":443" : ":80");
    return parts.group(1) + "://" + parts.group(2) + (implied ? "" : port);
  }
}
