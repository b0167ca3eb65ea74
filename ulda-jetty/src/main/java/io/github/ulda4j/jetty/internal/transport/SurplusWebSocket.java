package io.github.ulda4j.jetty.internal.transport;

import org.eclipse.jetty.util.Callback;
import org.eclipse.jetty.websocket.core.CloseStatus;
import org.eclipse.jetty.websocket.core.CoreSession;
import org.eclipse.jetty.websocket.core.Frame;
import org.eclipse.jetty.websocket.core.FrameHandler;

/** A WebSocket for a session that cannot upgrade to it. Engine.IO wants it opened, then closed. */
final class SurplusWebSocket implements FrameHandler {
  @Override
  public void onOpen(CoreSession socket, Callback callback) {
    callback.succeeded();
    // After this status Jetty ends the socket without waiting for the client's answer.
    socket.close(CloseStatus.POLICY_VIOLATION, null, Callback.NOOP);
  }

  @Override
  public void onFrame(Frame frame, Callback callback) {
    callback.succeeded();
  }

  @Override
  public void onError(Throwable cause, Callback callback) {
    callback.succeeded();
  }

  @Override
  public void onClosed(CloseStatus status, Callback callback) {
    callback.succeeded();
  }
}
