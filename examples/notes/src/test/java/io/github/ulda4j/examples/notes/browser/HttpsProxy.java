package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;

/** nginx from PATH, with the example's nginx.conf and a certificate of its own making. */
final class HttpsProxy implements AutoCloseable {
  private static final String CERTIFY =
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1"
          + " -keyout key.pem -out cert.pem";
  private static final String MAIN_CONFIGURATION =
      """
      daemon off;
      master_process off;
      pid nginx.pid;
      events {}
      http {
        access_log off;
        client_body_temp_path temp;
        proxy_temp_path temp;
        fastcgi_temp_path temp;
        uwsgi_temp_path temp;
        scgi_temp_path temp;
        include notes.conf;
      }
      """;

  private final int port;
  private final Process nginx;

  HttpsProxy(int serverPort, Path directory) throws IOException, InterruptedException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      port = free.getLocalPort();
    }
    Files.writeString(directory.resolve("main.conf"), MAIN_CONFIGURATION);
    Files.writeString(
        directory.resolve("notes.conf"),
        Files.readString(Path.of("nginx.conf"))
            .replace(":8080", ":" + serverPort)
            .replace("listen 443", "listen 127.0.0.1:" + port)
            .replace("/etc/ssl/notes/", ""));
    assertThat(start(directory, CERTIFY.split(" ")).waitFor()).as("openssl's status").isZero();
    String program = Programs.find("nginx").toString();
    nginx = start(directory, program, "-p", directory + "/", "-c", "main.conf", "-e", "stderr");
    // nginx writes this file once it listens.
    eventually(() -> assertThat(directory.resolve("nginx.pid")).as(log(directory)).exists());
  }

  int port() {
    return port;
  }

  @Override
  public void close() {
    nginx.destroy();
    nginx.onExit().join();
  }

  private static String log(Path directory) throws IOException {
    return Files.readString(directory.resolve("log"));
  }

  private static Process start(Path directory, String... command) throws IOException {
    return new ProcessBuilder(command)
        .directory(directory.toFile())
        .redirectErrorStream(true)
        .redirectOutput(directory.resolve("log").toFile())
        .start();
  }
}
