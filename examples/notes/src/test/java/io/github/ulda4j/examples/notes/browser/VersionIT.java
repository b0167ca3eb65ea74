package io.github.ulda4j.examples.notes.browser;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.ResourceHandler;
import org.eclipse.jetty.util.resource.ResourceFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A browser that has met another version of the page, whose files have later dates than these. */
class VersionIT extends BrowserFixture {
  private String link;

  @BeforeEach
  void visitAVersionWhoseScriptsDoNotFitTogether() throws Exception {
    link = first.addNote("Still here").link();
    first.visit("about:blank");
    server.stop();

    ResourceFactory.root().newResource(Path.of("target", "classes", "web")).copyTo(files);
    Files.writeString(files.resolve(Path.of("js", "dom.js")), "export const other = 1;");
    // This is how 0.1.0 and 0.2.0 served their files.
    ResourceHandler handler = new ResourceHandler();
    handler.setBaseResource(ResourceFactory.root().newResource(files));
    handler.setWelcomeFiles("index.html");
    handler.setCacheControl("no-cache");
    server = new Server(new InetSocketAddress("127.0.0.1", port));
    server.setHandler(handler);
    server.start();
    first.visit(link);
  }

  @Test
  void getsThisVersionsScripts() throws Exception {
    forgetTheOtherVersionsError();
    first.visit("about:blank");
    server.stop();
    startServer();

    first.visit(link).awaitSaved().awaitText("Still here");
  }

  @Test
  void isToldWhenTheScriptsDoNotLoad() {
    first.await("#status", "Not open").awaitWords("#problem", "Reload");
    forgetTheOtherVersionsError();
  }

  private void forgetTheOtherVersionsError() {
    assertThat(browser.errors()).allMatch(error -> error.contains("export"));
  }
}
