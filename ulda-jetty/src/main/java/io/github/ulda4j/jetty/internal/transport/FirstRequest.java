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
  static FirstRequest of(Request request, Visitor visitor, boolean withLogin) {
    Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (HttpField field : request.getHeaders()) {
      headers.computeIfAbsent(field.getName(), name -> new ArrayList<>(1)).add(field.getValue());
    }
    Map<String, String> cookies = new HashMap<>();
    if (withLogin) {
      Request.getCookies(request)
          .forEach(cookie -> cookies.putIfAbsent(cookie.getName(), cookie.getValue()));
    } else {
      headers.remove("Cookie");
      headers.remove("Authorization");
    }
    return new FirstRequest(
        Collections.unmodifiableMap(headers),
        Collections.unmodifiableMap(cookies),
        request.getConnectionMetaData().getRemoteSocketAddress(),
        visitor);
  }
}
