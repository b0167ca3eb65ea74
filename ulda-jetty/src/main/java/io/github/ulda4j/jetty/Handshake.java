package io.github.ulda4j.jetty;

import io.github.ulda4j.jetty.internal.host.PendingHandshake;
import java.net.SocketAddress;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What is known about a client when it connects.
 *
 * <p>It may gain methods, so do not implement it. A test makes one with the testkit's {@code
 * HandshakeBuilder}.
 */
public interface Handshake {
  /** The attribute that marks a request as a handshake, for the host's filters. */
  String REQUEST_ATTRIBUTE = PendingHandshake.MARK;

  /**
   * Returns the {@linkplain io.github.ulda4j.Access#connectionId ID of its connection}, which is no
   * secret.
   */
  String connectionId();

  /** Returns the headers of its first HTTP request. Names match in any letter case. */
  Map<String, List<String>> headers();

  /** Returns the cookies of that request. */
  Map<String, String> cookies();

  /**
   * Returns its address, as Jetty reports it, or with port 0 as {@linkplain
   * UldaServerBuilder#trustedProxies trusted proxies} do.
   */
  SocketAddress remoteAddress();

  /** Returns whom the host's security handler or servlet filters have authenticated. */
  @Nullable Principal user();

  /** Returns the attributes that its {@code HttpSession} had then, if it has one. */
  Map<String, Object> session();

  /**
   * Returns the Socket.IO {@code auth} object, as strings, numbers, booleans, nulls, lists and
   * maps.
   */
  Map<String, @Nullable Object> auth();

  /** Returns the first value of a header, whose name may be in any letter case. */
  default Optional<String> header(String name) {
    return headers().getOrDefault(name, List.of()).stream().findFirst();
  }

  /** Returns the value of a cookie. */
  default Optional<String> cookie(String name) {
    return Optional.ofNullable(cookies().get(name));
  }
}
