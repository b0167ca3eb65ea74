package io.github.ulda4j.embedding;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.net.URI;
import java.net.http.WebSocket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.eclipse.jetty.websocket.api.Callback;
import org.eclipse.jetty.websocket.api.Session;

/** A WebSocket endpoint of the host's own. Jetty needs it to be public. */
public final class Echo implements Session.Listener.AutoDemanding {
  private volatile Session session;

  @Override
  public void onWebSocketOpen(Session opened) {
    session = opened;
  }

  @Override
  public void onWebSocketText(String text) {
    session.sendText(text, Callback.NOOP);
  }

  /** Sends a text to such an endpoint, and returns what comes back. */
  static String ask(URI endpoint, String text) throws Exception {
    CompletableFuture<String> answer = new CompletableFuture<>();
    WebSocket.Listener listener =
        new WebSocket.Listener() {
          @Override
          public CompletionStage<?> onText(WebSocket socket, CharSequence data, boolean last) {
            answer.complete(data.toString());
            return null;
          }
        };
    URI address = URI.create(endpoint.toString().replaceFirst("http", "ws"));
    WebSocket socket =
        Host.HTTP.newWebSocketBuilder().buildAsync(address, listener).get(30, SECONDS);
    try {
      socket.sendText(text, true);
      return answer.get(30, SECONDS);
    } finally {
      socket.abort();
    }
  }
}
