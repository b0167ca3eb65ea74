package io.github.ulda4j.jetty;

import io.github.ulda4j.jetty.internal.transport.FirstRequest;
import java.net.SocketAddress;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The server's implementation of {@link Handshake}. It keeps no parsed headers or cookies. */
record ReceivedHandshake(
    String connectionId,
    Supplier<Map<String, List<String>>> readHeaders,
    Supplier<Map<String, String>> readCookies,
    SocketAddress remoteAddress,
    @Nullable Principal user,
    Map<String, Object> session,
    Map<String, @Nullable Object> auth)
    implements Handshake {
  ReceivedHandshake(String connectionId, FirstRequest request, Map<String, @Nullable Object> auth) {
    this(
        connectionId,
        request::headers,
        request::cookies,
        request.remoteAddress(),
        request.visitor().user(),
        request.visitor().sessionAttributes(),
        auth);
  }

  ReceivedHandshake(Handshake other, Principal user) {
    this(
        other.connectionId(),
        other::headers,
        other::cookies,
        other.remoteAddress(),
        user,
        other.session(),
        other.auth());
  }

  @Override
  public Map<String, List<String>> headers() {
    return readHeaders.get();
  }

  @Override
  public Map<String, String> cookies() {
    return readCookies.get();
  }

  /** Leaves out the headers, cookies, session and auth object, which hold credentials. */
  @Override
  public String toString() {
    return "Handshake[" + connectionId + ", " + remoteAddress + "]";
  }
}
