package io.github.ulda4j.spring.internal;

import io.github.ulda4j.jetty.Handshake;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A handshake as authorization rules see it once the real request has ended. Spring Security's own
 * stand-in for a request has only a path, and throws when a rule asks for more.
 */
final class PastRequest extends HttpServletRequestWrapper {
  /** What the handshake's request said of its two ends. */
  record Origin(String remoteAddress, String scheme, String host, int port, boolean secure) {
    static Origin of(HttpServletRequest request) {
      return new Origin(
          request.getRemoteAddr(),
          request.getScheme(),
          request.getServerName(),
          request.getServerPort(),
          request.isSecure());
    }
  }

  private final Origin origin;
  private final Handshake handshake;

  PastRequest(HttpServletRequest onlyAPath, Origin origin, Handshake handshake) {
    super(onlyAPath);
    this.origin = origin;
    this.handshake = handshake;
  }

  @Override
  public DispatcherType getDispatcherType() {
    return DispatcherType.REQUEST;
  }

  @Override
  public String getRemoteAddr() {
    return origin.remoteAddress();
  }

  @Override
  public String getScheme() {
    return origin.scheme();
  }

  @Override
  public String getServerName() {
    return origin.host();
  }

  @Override
  public int getServerPort() {
    return origin.port();
  }

  @Override
  public boolean isSecure() {
    return origin.secure();
  }

  @Override
  public @Nullable String getHeader(String name) {
    return handshake.header(name).orElse(null);
  }

  @Override
  public Enumeration<String> getHeaders(String name) {
    return Collections.enumeration(handshake.headers().getOrDefault(name, List.of()));
  }
}
