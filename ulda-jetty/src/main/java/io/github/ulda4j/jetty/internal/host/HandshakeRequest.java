package io.github.ulda4j.jetty.internal.host;

import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpMethod;
import org.eclipse.jetty.http.HttpURI;
import org.eclipse.jetty.server.HttpStream;
import org.eclipse.jetty.server.Request;

/**
 * A handshake as the host sees it. It is a plain GET, so that no WebSocket endpoint of the host
 * takes it. Its path ends in a slash, so that one rule covers both spellings.
 */
final class HandshakeRequest extends Request.Wrapper {
  private final HttpFields headers;
  private final HttpURI uri;

  HandshakeRequest(Request request, boolean withLogin) {
    super(request);
    HttpFields.Mutable shown = HttpFields.build(request.getHeaders());
    shown.remove(HttpHeader.UPGRADE);
    // Spring Security sends a user back to a refused request after login, unless it asked for JSON.
    shown.put(HttpHeader.ACCEPT, "application/json");
    if (!withLogin) {
      shown.remove(HttpHeader.COOKIE);
      shown.remove(HttpHeader.AUTHORIZATION);
      request.removeAttribute(COOKIE_ATTRIBUTE);
      request.addHttpStreamWrapper(WithoutNewCookies::new);
    }
    headers = shown.asImmutable();
    HttpURI sent = request.getHttpURI();
    String path = sent.getCanonicalPath();
    uri = path.endsWith("/") ? sent : HttpURI.build(sent).path(path + "/").asImmutable();
  }

  @Override
  public HttpURI getHttpURI() {
    return uri;
  }

  @Override
  public String getMethod() {
    return HttpMethod.GET.asString();
  }

  @Override
  public HttpFields getHeaders() {
    return headers;
  }

  /** A new session's cookie would replace the one that was withheld, and log the visitor out. */
  private static final class WithoutNewCookies extends HttpStream.Wrapper {
    WithoutNewCookies(HttpStream stream) {
      super(stream);
    }

    @Override
    public void prepareResponse(HttpFields.Mutable answer) {
      answer.remove(HttpHeader.SET_COOKIE);
      super.prepareResponse(answer);
    }
  }
}
