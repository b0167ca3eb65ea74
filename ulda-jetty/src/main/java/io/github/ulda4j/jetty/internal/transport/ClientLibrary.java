package io.github.ulda4j.jetty.internal.transport;

import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;

/**
 * The client libraries that need special treatment, which would cost all others speed or a clean
 * goodbye. A wrong guess costs no more than that. An application may replace the User-Agent, so
 * each library is also known by a habit.
 */
enum ClientLibrary {
  /**
   * It drops a polling response of more than 16 packets, and never reconnects after an Engine.IO
   * CLOSE. Its requests carry the time in seconds, with a fraction.
   */
  PYTHON,

  /**
   * The Java client stops reading at a WebSocket Close frame, and then misses the end of the socket
   * too. Its OkHttp offers gzip and no other encoding.
   */
  JAVA,

  OTHER;

  static final int PYTHON_MAX_PACKETS = 16;

  private static final Pattern PYTHON_TIME = Pattern.compile("(^|&)t=[0-9]+\\.[0-9]+(&|$)");

  static ClientLibrary of(Request request) {
    String agent =
        Objects.toString(request.getHeaders().get(HttpHeader.USER_AGENT), "")
            .toLowerCase(Locale.ROOT);
    String query = Objects.toString(request.getHttpURI().getQuery(), "");
    if (agent.contains("python") || PYTHON_TIME.matcher(query).find()) {
      return PYTHON;
    }
    boolean onlyGzip = "gzip".equals(request.getHeaders().get(HttpHeader.ACCEPT_ENCODING));
    return agent.contains("okhttp") || onlyGzip ? JAVA : OTHER;
  }
}
