package io.github.ulda4j.jetty.internal;

import io.github.ulda4j.jetty.internal.transport.Exchange;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.eclipse.jetty.http.HttpFields;
import org.eclipse.jetty.io.EndPoint;
import org.eclipse.jetty.server.Request;

/**
 * Finds the sockets that can be closed without harm to a request or a WebSocket. It follows
 * requests itself, because early Jetty 12.0 does not count a connection's messages.
 */
final class IdleSockets {
  private record Idle(EndPoint socket, long nanos) {}

  private IdleSockets() {}

  /** Marks the request's socket as busy until its response has ended. */
  static Request follow(Request request, HttpFields.Mutable responseHeaders) {
    OwnSocket socket = (OwnSocket) request.getConnectionMetaData().getConnection().getEndPoint();
    socket.beginRequest(request);
    Exchange.whenEnded(request, socket::endRequest);
    return request;
  }

  /** Returns up to that many of those that have waited longest for a request. */
  static List<EndPoint> longestIdle(Collection<EndPoint> sockets, long count) {
    long now = System.nanoTime();
    return sockets.stream()
        .map(OwnSocket.class::cast)
        .filter(OwnSocket::awaitsRequest)
        .map(socket -> new Idle(socket, now - socket.awaitsRequestSince()))
        .sorted(Comparator.comparingLong(Idle::nanos).reversed())
        .limit(count)
        .map(Idle::socket)
        .toList();
  }
}
