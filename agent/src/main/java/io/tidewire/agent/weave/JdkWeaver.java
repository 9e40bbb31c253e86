package io.tidewire.agent.weave;

import io.tidewire.agent.support.Report;
import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.Label;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import org.jspecify.annotations.Nullable;

/** Hooks two methods of the JDK. Their classes may be loaded already, so no member is added. */
public final class JdkWeaver implements ClassFileTransformer {
    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> redefined,
            ProtectionDomain domain,
            byte[] bytes) {
        if (!"java/util/TimeZone".equals(name) && !"java/lang/management/ManagementFactory".equals(name)) {
            return null;
        }
        try {
            return ClassFiles.rewrite(bytes, next -> new ClassVisitor(Opcodes.ASM9, next) {
                @Override
                public MethodVisitor visitMethod(
                        int access, String method, String descriptor, String signature, String[] exceptions) {
                    MethodVisitor code = super.visitMethod(access, method, descriptor, signature, exceptions);
                    return method.equals("setDefault")
                            ? guarding(code)
                            : method.equals("getPlatformMBeanServer") ? publishing(code) : code;
                }
            });
        } catch (RuntimeException e) {
            Report.fault(String.valueOf(name), e);
            return null;
        }
    }

    private static MethodVisitor guarding(MethodVisitor next) {
        return new MethodVisitor(Opcodes.ASM9, next) {
            @Override
            public void visitCode() {
                Label original = new Label();
                super.visitCode();
                super.visitVarInsn(Opcodes.ALOAD, 0);
                super.visitMethodInsn(
                        Opcodes.INVOKESTATIC, Wrapper.HOOKS, "ignoresZone", "(Ljava/util/TimeZone;)Z", false);
                super.visitJumpInsn(Opcodes.IFEQ, original);
                super.visitInsn(Opcodes.RETURN);
                super.visitLabel(original);
                super.visitFrame(Opcodes.F_SAME, 0, null, 0, null);
                super.visitInsn(Opcodes.NOP); // the original may start with a frame of its own
            }
        };
    }

    private static MethodVisitor publishing(MethodVisitor next) {
        return new MethodVisitor(Opcodes.ASM9, next) {
            @Override
            public void visitInsn(int opcode) {
                if (opcode == Opcodes.ARETURN) {
                    super.visitInsn(Opcodes.DUP);
                    super.visitMethodInsn(
                            Opcodes.INVOKESTATIC, Wrapper.HOOKS, "jmxStarted", "(Ljava/lang/Object;)V", false);
                }
                super.visitInsn(opcode);
            }
        };
    }
}
