package io.github.ulda4j.testkit;

import io.socket.client.IO;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The settings of a {@link UldaClient}. One builder can connect any number of clients. */
public final class ClientBuilder {
  private final URI server;
  private final Consumer<UldaClient> onConnect;
  private final Map<String, List<String>> headers = new HashMap<>();
  private final Map<String, Object> auth = new HashMap<>(Map.of("uldaTransfer", 1));
  private String path;
  private Transport transport = Transport.WEBSOCKET;
  private Duration timeout = Waits.PATIENCE;

  ClientBuilder(URI server, Consumer<UldaClient> onConnect) {
    if (server.getHost() == null || !String.valueOf(server.getScheme()).matches("https?")) {
      throw new IllegalArgumentException("the server's address must be like http://host:port");
    }
    // The library would take a path for a namespace, which the protocol does not use.
    String query = server.getRawQuery() == null ? "" : "?" + server.getRawQuery();
    this.server = server.resolve("/" + query);
    this.path = server.getRawPath().replaceFirst("/$", "") + "/socket.io/";
    this.onConnect = onConnect;
  }

  /**
   * Chooses the transport.
   *
   * @param transport by default {@link Transport#WEBSOCKET}
   * @return this builder
   */
  public ClientBuilder transport(Transport transport) {
    this.transport = transport;
    return this;
  }

  /**
   * Sets the whole path of the Socket.IO endpoint.
   *
   * @param path by default {@code /socket.io/} under the path of the server's address
   * @return this builder
   */
  public ClientBuilder path(String path) {
    this.path = path.startsWith("/") ? path : "/" + path;
    return this;
  }

  /**
   * Adds a header, such as {@code Cookie} or {@code Origin}, to every request.
   *
   * @param name its name
   * @param value its value
   * @return this builder
   */
  public ClientBuilder header(String name, String value) {
    headers.computeIfAbsent(name, key -> new ArrayList<>()).add(value);
    return this;
  }

  /**
   * Sets a member of the Socket.IO auth object.
   *
   * @param name its name
   * @param value a string, number, boolean, list or map
   * @return this builder
   */
  public ClientBuilder auth(String name, Object value) {
    auth.put(name, value);
    return this;
  }

  /**
   * Leaves {@code uldaTransfer} out of the auth object, as a client that predates fragments does.
   *
   * @return this builder
   */
  public ClientBuilder withoutFragments() {
    auth.remove("uldaTransfer");
    return this;
  }

  /**
   * Sets how long the client waits for anything before it throws {@link AssertionError}.
   *
   * @param timeout by default 30 seconds
   * @return this builder
   */
  public ClientBuilder timeout(Duration timeout) {
    this.timeout = timeout;
    return this;
  }

  /**
   * Connects a client, which never reconnects.
   *
   * @return the client
   * @throws ConnectionRefusedException if the server refuses it or cannot be reached
   */
  public UldaClient connect() {
    IO.Options options = new IO.Options();
    options.path = path;
    options.extraHeaders = new HashMap<>();
    headers.forEach((name, values) -> options.extraHeaders.put(name, List.copyOf(values)));
    options.auth = authObject();
    options.transports =
        switch (transport) {
          case WEBSOCKET -> new String[] {"websocket"};
          case POLLING -> new String[] {"polling"};
          case UPGRADE -> new String[] {"polling", "websocket"};
        };
    UldaClient client = new UldaClient(new Connection(server, options), timeout);
    client.awaitAdmission();
    onConnect.accept(client);
    return client;
  }

  /** The library declares strings, but writes any value, and {@code uldaTransfer} is a number. */
  @SuppressWarnings("unchecked")
  private Map<String, String> authObject() {
    return (Map<String, String>) (Map<String, ?>) Map.copyOf(auth);
  }
}
