package io.github.ulda4j.jetty.internal.transport;

import static java.util.stream.Collectors.joining;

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

  /** What a file:// page or a sandboxed frame sends. Any site can make such a frame. */
  private static final String OPAQUE = "null";

  /** Firefox and Safari give an extension another host in every installation. */
  private static final Pattern ANY_EXTENSION = Pattern.compile("[a-z-]{1,22}-extension://\\*");

  /** A native client may leave out the brackets of an IPv6 address. A browser never does. */
  private static final Pattern BARE_IPV6 =
      Pattern.compile("(http|ws)s?://[0-9a-fA-F]{0,4}(:[0-9a-fA-F]{0,5}){2,8}/?");

  /** With one of these, a page could pass for the host's own. In a preflight, * allows them all. */
  private static final Pattern PROXY_HEADER = Pattern.compile("(?i)\\*|forwarded|x-forwarded-.*");

  private static final Set<String> SECURE_SCHEMES = Set.of("https", "wss");
  private static final Set<String> PLAIN_SCHEMES = Set.of("http", "ws");
  private static final HttpField VARY_ORIGIN = new HttpField(HttpHeader.VARY, "Origin");
  private static final Pattern ORIGIN =
      Pattern.compile(
          "([a-z][a-z0-9+.-]{0,31})://([a-z0-9_.-]{1,255}|\\[[0-9a-f:.]{2,45}\\])(:[0-9]{1,5})?/?");

  private final Set<String> listed = new HashSet<>();

  /** These admit pages that anyone could have written, and so never with a login. */
  private final Set<String> wildcards = new HashSet<>();

  private Origins() {}

  public static Origins of(List<String> origins) {
    Origins allowed = new Origins();
    origins.forEach(allowed::add);
    return allowed;
  }

  private void add(String origin) {
    String entry = origin.strip().toLowerCase(Locale.ROOT);
    String canonical = canonical(entry);
    if (canonical != null) {
      listed.add(canonical);
    } else if (isOpaque(entry)) {
      wildcards.add(OPAQUE);
    } else if (entry.equals(ANY) || ANY_EXTENSION.matcher(entry).matches()) {
      wildcards.add(entry);
    } else {
      throw new IllegalArgumentException(
          "an allowed origin must look like https://app.example.com, with no path, but is: "
              + origin);
    }
  }

  /** Returns whether the request may go on, and if so adds the headers that its page needs. */
  boolean admit(Exchange exchange, Log log) {
    HttpFields.Mutable answer = exchange.response().getHeaders();
    answer.ensureField(VARY_ORIGIN);
    String sent = pageOrigin(exchange.request());
    if (sent == null) {
      return true;
    }
    String origin = canonical(sent);
    boolean named = origin != null && listed.contains(origin);
    if (named || wildcards.contains(ANY) || wildcards.contains(wildcardFor(sent))) {
      answer.put("Access-Control-Allow-Origin", named ? sent : ANY);
      if (named) {
        answer.put("Access-Control-Allow-Credentials", "true");
      }
      return true;
    }
    if (origin != null && isOwn(origin, exchange.request())) {
      return true;
    }
    log.warn("origin", () -> refusal(sent, origin));
    return false;
  }

  /** Returns null if the request does not come from a browser's page. */
  private static @Nullable String pageOrigin(Request request) {
    String sent = request.getHeaders().get(HttpHeader.ORIGIN);
    return sent == null || BARE_IPV6.matcher(sent).matches() ? null : sent;
  }

  private static String refusal(String sent, @Nullable String origin) {
    String advice = " in allowedOrigins (--allowed-origins)";
    if (origin != null) {
      return "Refused a page of "
          + origin
          + ": list it"
          + advice
          + ", or have the proxy pass on the Host header";
    }
    return isOpaque(sent)
        ? "Refused a local file or a sandboxed frame: list file://" + advice
        : "Refused a page of a malformed origin, which only * admits" + advice;
  }

  /** Returns the narrowest wildcard that would admit the origin. */
  private static String wildcardFor(String sent) {
    return isOpaque(sent) ? OPAQUE : sent.substring(0, sent.indexOf(':') + 1) + "//*";
  }

  private static boolean isOpaque(String origin) {
    return origin.equals(OPAQUE) || origin.equals("file://");
  }

  /**
   * Whether an admitted request may act on its browser's login. One that only a wildcard admits may
   * not: CORS keeps cookies from such a page's polling, but not from its WebSocket.
   */
  boolean trusts(Request request) {
    String sent = pageOrigin(request);
    if (sent == null) {
      return true;
    }
    String origin = canonical(sent);
    return origin != null && (listed.contains(origin) || isOwn(origin, request));
  }

  /** Answers the preflight of an admitted origin. */
  static void preflight(Exchange exchange) {
    String headers =
        exchange.request().getHeaders().getCSV("Access-Control-Request-Headers", false).stream()
            .filter(PROXY_HEADER.asMatchPredicate().negate())
            .collect(joining(","));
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
   * be weaker. A page cannot forge X-Forwarded-Host: no preflight allows it.
   */
  private static boolean isOwn(String origin, Request request) {
    HttpFields headers = request.getHeaders();
    String scheme = origin.substring(0, origin.indexOf(':'));
    boolean secure =
        request.isSecure() || "https".equalsIgnoreCase(headers.get(HttpHeader.X_FORWARDED_PROTO));
    // No page has a WebSocket scheme, but Swift's Starscream sends its URL's as the origin.
    if (!SECURE_SCHEMES.contains(scheme) && (secure || !PLAIN_SCHEMES.contains(scheme))) {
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
    boolean implied =
        port == null || port.equals(SECURE_SCHEMES.contains(parts.group(1)) ? ":443" : ":80");
    return parts.group(1) + "://" + parts.group(2) + (implied ? "" : port);
  }
}
