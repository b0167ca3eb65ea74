package io.github.ulda4j.jetty.internal.transport;

import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.server.Request;

/** A copy of a client's first HTTP request, which Jetty recycles before the CONNECT comes. */
public record FirstRequest(
    Map<String, List<String>> headers,
    Map<String, String> cookies,
    SocketAddress remoteAddress,
    Visitor visitor) {
  static FirstRequest of(
      Request request, SocketAddress remoteAddress, Visitor visitor, boolean withLogin) {
    Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (HttpField field : request.getHeaders()) {
      headers.computeIfAbsent(field.getName(), name -> new ArrayList<>(1)).add(field.getValue());
    }
    Map<String, String> cookies = new HashMap<>();
    if (withLogin) {
      headers.getOrDefault("Cookie", List.of()).forEach(line -> addCookies(line, cookies));
    } else {
      headers.remove("Cookie");
      headers.remove("Authorization");
    }
    return new FirstRequest(
        Collections.unmodifiableMap(headers),
        Collections.unmodifiableMap(cookies),
        remoteAddress,
        visitor);
  }

  /**
   * Clients return whatever value was set. Jetty would drop one with JSON, a comma or an accent.
   */
  private static void addCookies(String line, Map<String, String> cookies) {
    for (String cookie : line.split(";", -1)) {
      int equals = cookie.indexOf('=');
      if (equals > 0) {
        String value = cookie.substring(equals + 1).strip();
        boolean quoted = value.length() > 1 && value.startsWith("\"") && value.endsWith("\"");
        cookies.putIfAbsent(
            cookie.substring(0, equals).strip(),
            quoted ? value.substring(1, value.length() - 1) : value);
      }
    }
  }
}
