package io.github.ulda4j.jetty.internal.transport;

import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.server.Request;

/**
 * The size of a request's first line and headers.
 *
 * @param bytes as a client sends them that puts one space after each colon
 */
public record RequestHead(long bytes, int lines) {
  /** What Jetty's objects for a header take beside its text. */
  public static final long HEAP_PER_LINE = 130;

  public static RequestHead of(Request request) {
    long bytes = request.getMethod().length();
    bytes += request.getHttpURI().getPathQuery().length() + "  HTTP/1.1\r\n\r\n".length();
    for (HttpField field : request.getHeaders()) {
      bytes += field.getName().length() + ": \r\n".length() + field.getValue().length();
    }
    return new RequestHead(bytes, request.getHeaders().size());
  }

  /** Returns the heap that it takes while its request is open. */
  public long heap() {
    return bytes + HEAP_PER_LINE * lines;
  }
}
