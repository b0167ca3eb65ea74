package io.github.ulda4j.jetty.internal.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.HttpStream;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.util.Callback;

/** One HTTP request and its response. */
public record Exchange(Request request, Response response, Callback callback) {
  private static final String TEXT = "text/plain; charset=UTF-8";

  /** The refusals that Engine.IO defines, with their codes. */
  enum Problem {
    UNKNOWN_TRANSPORT(400, 0, "Transport unknown"),
    UNKNOWN_SID(400, 1, "Session ID unknown"),
    BAD_HANDSHAKE_METHOD(400, 2, "Bad handshake method"),
    BAD_REQUEST(400, 3, "Bad request"),
    TOO_LARGE(413, 3, "Request too large"),
    UNAVAILABLE(503, 3, "The server is full or stopping"),
    FORBIDDEN(403, 4, "Forbidden"),
    UNSUPPORTED_VERSION(400, 5, "Unsupported protocol version");

    private final int status;
    private final String json;

    Problem(int status, int code, String message) {
      this.status = status;
      this.json = "{\"code\":" + code + ",\"message\":\"" + message + "\"}";
    }
  }

  /** Runs a step when a request has been answered or has failed, before Jetty reads the next. */
  public static void whenEnded(Request request, Runnable step) {
    request.addHttpStreamWrapper(
        stream ->
            new HttpStream.Wrapper(stream) {
              @Override
              public void succeeded() {
                step.run();
                super.succeeded();
              }

              @Override
              public void failed(Throwable cause) {
                step.run();
                super.failed(cause);
              }
            });
  }

  public void reply(int status, String text) {
    send(status, TEXT, text);
  }

  public void refuseAsUnavailable() {
    refuse(Problem.UNAVAILABLE);
  }

  void refuse(Problem problem) {
    send(problem.status, "application/json", problem.json);
  }

  /** Prepares a text response whose body the caller writes. */
  void begin(long length) {
    head(200, TEXT, length);
  }

  /** For a request that we keep open on purpose. The heartbeat finds a client that has gone. */
  void ignoreIdleTimeout() {
    request.addIdleTimeoutListener(timeout -> false);
  }

  private void send(int status, String type, String body) {
    byte[] bytes = body.getBytes(UTF_8);
    head(status, type, bytes.length);
    response.write(true, ByteBuffer.wrap(bytes), callback);
  }

  private void head(int status, String type, long length) {
    response.setStatus(status);
    response
        .getHeaders()
        .put(HttpHeader.CONTENT_TYPE, type)
        .put(HttpHeader.CONTENT_LENGTH, length)
        .put(HttpHeader.CACHE_CONTROL, "no-store")
        .put("X-Content-Type-Options", "nosniff");
  }
}
