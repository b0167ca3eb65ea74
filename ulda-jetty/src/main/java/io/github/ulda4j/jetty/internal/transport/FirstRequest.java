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

/**
 * A copy of a client's first HTTP request, which Jetty recycles before the CONNECT comes.
 *
 * @param lines the headers as text. They are parsed for each use, since as maps a client could make
 *     them take forty times as much heap for as long as a policy runs.
 */
public record FirstRequest(String lines, SocketAddress remoteAddress, Visitor visitor) {
  static FirstRequest of(
      Request request, SocketAddress remoteAddress, Visitor visitor, boolean withLogin) {
    StringBuilder lines = new StringBuilder();
    for (HttpField field : request.getHeaders()) {
      if (withLogin || !(field.is("Cookie") || field.is("Authorization"))) {
        String value = field.getValue().replace('\r', ' ').replace('\n', ' ');
        lines.append(field.getName()).append(':').append(value).append('\n');
      }
    }
    return new FirstRequest(lines.toString(), remoteAddress, visitor);
  }

  public Map<String, List<String>> headers() {
    Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    lines
        .lines()
        .map(line -> line.split(":", 2))
        .forEach(
            field -> headers.computeIfAbsent(field[0], name -> new ArrayList<>(1)).add(field[1]));
    return Collections.unmodifiableMap(headers);
  }

  public Map<String, String> cookies() {
    Map<String, String> cookies = new HashMap<>();
    headers().getOrDefault("Cookie", List.of()).forEach(line -> addCookies(line, cookies));
    return Collections.unmodifiableMap(cookies);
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
