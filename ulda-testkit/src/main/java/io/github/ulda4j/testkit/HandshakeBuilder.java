package io.github.ulda4j.testkit;

import io.github.ulda4j.jetty.Handshake;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.security.Principal;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes a {@link Handshake}, to test a connection policy without a server. */
public final class HandshakeBuilder {
  private record Built(
      String connectionId,
      Map<String, List<String>> headers,
      Map<String, String> cookies,
      SocketAddress remoteAddress,
      @Nullable Principal user,
      Map<String, Object> session,
      Map<String, @Nullable Object> auth)
      implements Handshake {}

  private final SortedMap<String, List<String>> headers =
      new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final Map<String, String> cookies = new HashMap<>();
  private final Map<String, Object> session = new HashMap<>();
  private final Map<String, @Nullable Object> auth = new HashMap<>();
  private SocketAddress remoteAddress = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
  private @Nullable Principal user;
  private String connectionId = "test";

  /** Starts with an anonymous client on loopback that sends nothing. */
  public HandshakeBuilder() {}

  /** Adds a value of a header. */
  public HandshakeBuilder header(String name, String value) {
    headers.merge(
        name, List.of(value), (old, added) -> Stream.concat(old.stream(), added.stream()).toList());
    return this;
  }

  /** Sets a cookie. */
  public HandshakeBuilder cookie(String name, String value) {
    cookies.put(name, value);
    return this;
  }

  /** Sets an attribute of the {@code HttpSession}. */
  public HandshakeBuilder session(String name, Object value) {
    session.put(name, value);
    return this;
  }

  /** Sets a field of the Socket.IO {@code auth} object. */
  public HandshakeBuilder auth(String name, @Nullable Object value) {
    auth.put(name, value);
    return this;
  }

  /** Sets the client's address. */
  public HandshakeBuilder remoteAddress(SocketAddress remoteAddress) {
    this.remoteAddress = remoteAddress;
    return this;
  }

  /** Sets whom the host has authenticated. */
  public HandshakeBuilder user(Principal user) {
    this.user = user;
    return this;
  }

  /** Sets the connection's ID. The default is {@code test}. */
  public HandshakeBuilder connectionId(String connectionId) {
    this.connectionId = connectionId;
    return this;
  }

  /** Returns the handshake. */
  public Handshake build() {
    return new Built(
        connectionId,
        Collections.unmodifiableMap(new TreeMap<>(headers)),
        Map.copyOf(cookies),
        remoteAddress,
        user,
        Map.copyOf(session),
        Collections.unmodifiableMap(new HashMap<>(auth)));
  }
}
