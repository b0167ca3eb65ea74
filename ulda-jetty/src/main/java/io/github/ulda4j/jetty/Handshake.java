package io.github.ulda4j.jetty;

import java.net.SocketAddress;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What is known about a client when it connects.
 *
 * @param headers the headers of its first HTTP request; names match in any letter case
 * @param cookies the cookies of that request
 * @param remoteAddress its address, as Jetty reports it
 * @param user whom the host's security handler or servlet filters have authenticated
 * @param session the attributes that its {@code HttpSession} had then; empty if it has none
 * @param auth the Socket.IO {@code auth} object, as strings, numbers, booleans, nulls, lists and
 *     maps
 */
public record Handshake(
    Map<String, List<String>> headers,
    Map<String, String> cookies,
    SocketAddress remoteAddress,
    @Nullable Principal user,
    Map<String, Object> session,
    Map<String, @Nullable Object> auth) {

  /**
   * Returns the first value of a header.
   *
   * @param name the header's name, in any letter case
   * @return its value, if it was sent
   */
  public Optional<String> header(String name) {
    return headers.getOrDefault(name, List.of()).stream().findFirst();
  }

  /**
   * Returns the value of a cookie.
   *
   * @param name the cookie's name
   * @return its value, if it was sent
   */
  public Optional<String> cookie(String name) {
    return Optional.ofNullable(cookies.get(name));
  }

  Handshake withUser(Principal principal) {
    return new Handshake(headers, cookies, remoteAddress, principal, session, auth);
  }

  /** Leaves out the headers, cookies, session and auth object, which hold credentials. */
  @Override
  public String toString() {
    return "Handshake[" + remoteAddress + "]";
  }
}
