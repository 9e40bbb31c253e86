package io.tidewire.agent.weave;

import io.tidewire.agent.driver.DriverLine;
import io.tidewire.agent.driver.DriverLines;
import io.tidewire.agent.driver.Point;
import io.tidewire.agent.link.Hooks;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.Label;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;

/** Moves each hooked method of a driver's class aside, and puts in its place one that calls {@link Hooks} around it. */
final class Wrapper extends ClassVisitor {
    static final String HOOKS = Type.getInternalName(Hooks.class);

    private static final String OBJECT = "Ljava/lang/Object;";
    private static final String PREFIX = "tidewire$";

    private final DriverLine driver;
    private final Consumer<Point> found;
    private String owner = "";
    private boolean needsFrames;

    Wrapper(ClassVisitor next, DriverLine driver, Consumer<Point> found) {
        super(Opcodes.ASM9, next);
        this.driver = driver;
        this.found = found;
    }

    @Override
    public void visit(int version, int access, String name, String signature, String parent, String[] interfaces) {
        boolean holds = name.equals(driver.holder);
        String[] all = holds
                ? Stream.concat(Stream.of(interfaces), Stream.of(Type.getInternalName(Hooks.Holder.class)))
                        .toArray(String[]::new)
                : interfaces;
        super.visit(version, access, name, signature, parent, all);
        owner = name;
        needsFrames = (version & 0xFFFF) >= Opcodes.V1_6;
        if (driver.points.stream().anyMatch(point -> point.role == Point.Role.STATEMENT && point.owner.equals(name))) {
            addField(Hooks.SHORTCUT_FIELD);
        }
        if (holds) {
            MethodVisitor getter = super.visitMethod(
                    Opcodes.ACC_PUBLIC | Opcodes.ACC_SYNTHETIC, "tidewireLink", "()" + OBJECT, null, null);
            getter.visitCode();
            load(getter, 0);
            getter.visitFieldInsn(Opcodes.GETFIELD, name, Hooks.LINK_FIELD, OBJECT);
            getter.visitInsn(Opcodes.ARETURN);
            getter.visitMaxs(0, 0);
            getter.visitEnd();
            addField(Hooks.LINK_FIELD);
        }
    }

    private void addField(String name) {
        super.visitField(Opcodes.ACC_PRIVATE | Opcodes.ACC_TRANSIENT | Opcodes.ACC_SYNTHETIC, name, OBJECT, null, null)
                .visitEnd();
    }

    @Override
    public MethodVisitor visitMethod(
            int access, String name, String descriptor, String signature, String[] exceptions) {
        MethodVisitor code = super.visitMethod(access, name, descriptor, signature, exceptions);
        for (Point point : driver.points) {
            if (point.owner.equals(owner)
                    && point.methods.matcher(name).matches()
                    && (access & (Opcodes.ACC_ABSTRACT | Opcodes.ACC_BRIDGE)) == 0
                    && (point.parameters.isEmpty() || slotOf(point.parameters.get(0), descriptor, 0) >= 0)) {
                found.accept(point);
                wrap(code, point, (access & Opcodes.ACC_STATIC) != 0, name, descriptor);
                return super.visitMethod(
                        Opcodes.ACC_PRIVATE | Opcodes.ACC_SYNTHETIC | (access & Opcodes.ACC_STATIC),
                        PREFIX + name,
                        descriptor,
                        signature,
                        exceptions);
            }
        }
        return code;
    }

    /** The slot of the first parameter of such a type, or -1. */
    private static int slotOf(Pattern simpleName, String descriptor, int firstSlot) {
        int slot = firstSlot;
        for (Type type : Type.getArgumentTypes(descriptor)) {
            if (simpleName
                    .matcher(type.getClassName().substring(type.getClassName().lastIndexOf('.') + 1))
                    .matches()) {
                return slot;
            }
            slot += type.getSize();
        }
        return -1;
    }

    private void wrap(MethodVisitor code, Point point, boolean isStatic, String name, String descriptor) {
        int firstSlot = isStatic ? 0 : 1;
        int token = (Type.getArgumentsAndReturnSizes(descriptor) >> 2) - 1 + firstSlot;
        Label start = new Label();
        Label end = new Label();
        Label thrown = new Label();
        code.visitCode();
        code.visitTryCatchBlock(start, end, thrown, null);
        boolean watches = point.role == Point.Role.WATCH;
        if (watches) {
            load(code, 0);
        } else {
            enter(code, point, descriptor, firstSlot);
        }
        code.visitVarInsn(Opcodes.ASTORE, token);

        code.visitLabel(start);
        if (!isStatic) {
            load(code, 0);
        }
        int slot = firstSlot;
        for (Type type : Type.getArgumentTypes(descriptor)) {
            code.visitVarInsn(type.getOpcode(Opcodes.ILOAD), slot);
            slot += type.getSize();
        }
        code.visitMethodInsn(
                isStatic ? Opcodes.INVOKESTATIC : Opcodes.INVOKESPECIAL, owner, PREFIX + name, descriptor, false);
        code.visitLabel(end);
        Type result = Type.getReturnType(descriptor);
        if (!watches) {
            code.visitInsn(result.getSort() == Type.OBJECT ? Opcodes.DUP : Opcodes.ACONST_NULL);
            exit(code, point, false, token);
        }
        code.visitInsn(result.getOpcode(Opcodes.IRETURN));

        code.visitLabel(thrown);
        if (needsFrames) {
            Object[] locals = new Object[token + 1];
            Arrays.fill(locals, Opcodes.TOP);
            locals[token] = "java/lang/Object";
            code.visitFrame(Opcodes.F_FULL, locals.length, locals, 1, new Object[] {"java/lang/Throwable"});
        }
        code.visitInsn(Opcodes.DUP);
        exit(code, point, true, token);
        code.visitInsn(Opcodes.ATHROW);
        code.visitMaxs(0, 0);
        code.visitEnd();
    }

    private void enter(MethodVisitor code, Point point, String descriptor, int firstSlot) {
        boolean statement = point.role == Point.Role.STATEMENT;
        identify(code, point);
        load(code, firstSlot - 1);
        for (int i = 0; i < 2; i++) {
            load(code, i < point.parameters.size() ? slotOf(point.parameters.get(i), descriptor, firstSlot) : -1);
        }
        if (statement) {
            load(code, 0);
            code.visitFieldInsn(Opcodes.GETFIELD, owner, Hooks.SHORTCUT_FIELD, OBJECT);
        }
        code.visitMethodInsn(
                Opcodes.INVOKESTATIC,
                HOOKS,
                statement ? "enterStatement" : "enter",
                "(II" + OBJECT + OBJECT + OBJECT + (statement ? OBJECT : "") + ")" + OBJECT,
                false);
    }

    private void exit(MethodVisitor code, Point point, boolean threw, int token) {
        code.visitInsn(threw ? Opcodes.ICONST_1 : Opcodes.ICONST_0);
        identify(code, point);
        load(code, token);
        code.visitMethodInsn(
                Opcodes.INVOKESTATIC,
                HOOKS,
                point.role == Point.Role.STATEMENT ? "exitStatement" : "exit",
                "(" + OBJECT + "ZII" + OBJECT + ")V",
                false);
    }

    private void identify(MethodVisitor code, Point point) {
        code.visitLdcInsn(DriverLines.ALL.indexOf(driver));
        code.visitLdcInsn(driver.points.indexOf(point));
    }

    private static void load(MethodVisitor code, int slot) {
        if (slot < 0) {
            code.visitInsn(Opcodes.ACONST_NULL);
        } else {
            code.visitVarInsn(Opcodes.ALOAD, slot);
        }
    }
}
