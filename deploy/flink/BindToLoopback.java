import javassist.CannotCompileException;
import javassist.ClassPool;
import javassist.CtClass;
import javassist.expr.ExprEditor;
import javassist.expr.MethodCall;

/**
 * Writes a copy of one class of Beam's into the folder given, changed to listen on loopback only.
 *
 * <p>Beam opens all its servers through this class: for jobs and artifacts, and those by which a
 * TaskManager talks to its workers. It ignores the address that it is given, and has no option.
 */
public class BindToLoopback extends ExprEditor {
  private int changed = 0;

  @Override
  public void edit(MethodCall call) throws CannotCompileException {
    if (call.getMethodName().equals("forPort")) {
      String address = "new java.net.InetSocketAddress(java.net.InetAddress.getLoopbackAddress(), $1)";
      call.replace("$_ = " + call.getClassName() + ".forAddress(" + address + ");");
      changed++;
    }
  }

  public static void main(String[] arguments) throws Exception {
    CtClass factory =
        ClassPool.getDefault()
            .get("org.apache.beam.sdk.fn.server.ServerFactory$InetSocketAddressServerFactory");
    BindToLoopback editor = new BindToLoopback();
    factory.instrument(editor);
    if (editor.changed != 1) {
      throw new IllegalStateException("This version of Beam opens its servers in another way.");
    }
    factory.writeFile(arguments[0]);
  }
}
