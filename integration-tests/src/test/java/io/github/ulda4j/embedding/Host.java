package io.github.ulda4j.embedding;

import io.github.ulda4j.jetty.UldaServer;
import io.github.ulda4j.jetty.UldaServerBuilder;
import io.github.ulda4j.storage.InMemoryStorage;
import io.github.ulda4j.testkit.ClientBuilder;
import io.github.ulda4j.testkit.UldaClient;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.eclipse.jetty.security.HashLoginService;
import org.eclipse.jetty.security.SecurityHandler;
import org.eclipse.jetty.security.UserStore;
import org.eclipse.jetty.security.authentication.BasicAuthenticator;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.component.LifeCycle;
import org.eclipse.jetty.util.security.Credential;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A Jetty application of a test's own, on a free loopback port. */
final class Host implements AfterEachCallback {
  static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  final Server jetty = new Server(new InetSocketAddress("127.0.0.1", 0));
  private final List<UldaClient> clients = new CopyOnWriteArrayList<>();

  static UldaServerBuilder ulda() {
    return UldaServer.builder().storage(new InMemoryStorage());
  }

  /** Knows "ann", whose password is "right" and whose role is "user". */
  static void useBasicLogin(SecurityHandler security) {
    UserStore users = new UserStore();
    users.addUser("ann", Credential.getCredential("right"), new String[] {"user"});
    HashLoginService logins = new HashLoginService("app");
    logins.setUserStore(users);
    security.setLoginService(logins);
    security.setAuthenticator(new BasicAuthenticator());
  }

  /** Runs a call that may block on a thread of its own. */
  static <T> CompletableFuture<T> inBackground(Supplier<T> call) {
    return CompletableFuture.supplyAsync(call, task -> new Thread(task).start());
  }

  static CompletableFuture<LifeCycle> stopInBackground(LifeCycle part) {
    return inBackground(
        () -> {
          LifeCycle.stop(part);
          return part;
        });
  }

  void start(Handler handler) {
    jetty.setHandler(handler);
    LifeCycle.start(jetty);
  }

  URI uri(String path) {
    int port = ((ServerConnector) jetty.getConnectors()[0]).getLocalPort();
    return URI.create("http://127.0.0.1:" + port + path);
  }

  ClientBuilder client(String contextPath) {
    return UldaClient.builder(uri(contextPath));
  }

  UldaClient connect(ClientBuilder builder) {
    UldaClient client = builder.connect();
    clients.add(client);
    return client;
  }

  HttpResponse<String> get(String path, String... headers) throws Exception {
    return send("GET", path, headers);
  }

  HttpResponse<String> send(String method, String path, String... headers) throws Exception {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(uri(path)).method(method, HttpRequest.BodyPublishers.noBody());
    if (headers.length > 0) {
      request.headers(headers);
    }
    return HTTP.send(request.build(), BodyHandlers.ofString());
  }

  @Override
  public void afterEach(ExtensionContext context) {
    clients.forEach(UldaClient::close);
    LifeCycle.stop(jetty);
  }
}
